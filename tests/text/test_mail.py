import base64
import io
import zipfile
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextword
from nextword import Problem
from nextword.api.reading import File
from nextword.interface.messages import render
from nextword.models.progress import Monitor
from nextword.text.mail import mbox

OWN, THEIRS = "The ladder is in the shed.", "Who has the ladder?"


def mail(body, sender="Ada Quist <ada@example.org>", headers="Subject: Re: ladder\n", kind="text/plain; charset=utf-8"):
    head = f"From: {sender}\nTo: Per Holm <per@example.org>\n{headers}Content-Type: {kind}\n\n".encode()
    return head + (body if isinstance(body, bytes) else body.encode()) + b"\n"


def mailbox(*mails):
    return b"".join(b"From x Tue Mar  5 10:15:00 2024\n" + each + b"\n" for each in mails)


def read(data, name="a.eml", **options):
    return nextword.read(File(name, data), **options)


def replies_of(text):
    return [message.reply_to for source in text.sources for message in source]


@pytest.mark.parametrize(
    "opening",
    [
        "Van: Per Holm <per@example.org>\nVerzonden: maandag 4 maart 2024 09:00\nAan: Ada\nOnderwerp: x\n",
        "*От:* Per Holm <per@example.org>\n*Отправлено:* 4 марта 2024 г. 9:00\n*Кому:* Ada\n",
        "보낸 사람: Per Holm\n보낸 날짜: 2024년 3월 4일 오전 9:00\n받는 사람: Ada\n제목: ladder\n",
        "差出人： Per <per@example.org>\n送信日時： 2024年3月4日 9:00\n宛先： Ada\n",
        "---- 回复的原邮件 ----\n| 发件人 | 霍<per@example.org> |\n| 日期 | 2024年03月04日 09:00 |",
        '------&nbsp;原始邮件&nbsp;------\n发件人:&nbsp;"霍"<per@example.org&gt;;\n'
        "发送时间:&nbsp;2024年3月4日 9:00\n\n主题: x\n",
        '在 2024-03-04 09:00:12，"霍" <per@example.org> 写道：\n',
        "Per Holm 於 2024/3/4 上午 09:00 寫道:",
        "ma 4.3.2024 klo 9.00 Per Holm (per@example.org)\nkirjoitti:\n\n>",
        "Στις Δευ 4 Μαρ 2024 στις 9:00 π.μ., ο/η Per <\nper@example.org> έγραψε:\n>",
        "Le 4 mars, Per a écrit :\n>",
        "Per Holm skrev:\n>",
        "Von meinem iPhone gesendet\n\n> Am 04.03.2024 um 09:00 schrieb Per <per@example.org>:\n>\n>",
    ],
)
def test_a_quote_is_known_by_its_shape_and_is_what_the_mail_answers(opening):
    text = read(mail(f"{OWN}\n\n{opening}{' ' if opening.endswith('>') else chr(10)}{THEIRS}"))
    assert text.prose == OWN
    assert replies_of(text) == [f"Subject: ladder\n{THEIRS}"]


@pytest.mark.parametrize(
    "own",
    [
        "When: 5 March 2024, 10:00\nWhere: the shed\nContact: bo@example.org\n\nDo come.",
        "Here are the logs from 2024-03-04 09:00:\n\nAll was well.",
        "Write to Bo <bo@example.org>:\n\nHe knows.",
        "Two things.\n\n-- Agenda --\n\nThe roof.",
        "Thanks.\n\nI have lost my iPhone.",
        "About your question:",
    ],
)
def test_own_text_that_looks_a_little_like_a_quote_stays(own):
    assert read(mail(f"{own}\n\n> {THEIRS}\n\nAda")).prose == f"{own}\n\nAda"


@pytest.mark.parametrize(
    "quote",
    [
        f"<div>On 4 Mar 2024, Per &lt;per@example.org&gt; wrote:</div><blockquote><p>{THEIRS}<blockquote>Older.",
        f"<hr><div><b>Från:</b> Per &lt;per@example.org&gt;<br><b>Skickat:</b> 4 "
        f"mars 2024 09:00<br><b>Till:</b> A</div>{THEIRS}",
    ],
)
def test_a_quote_in_html(quote):
    text = read(mail(f"<div>{OWN}</div>{quote}", kind="text/html"))
    assert (text.prose, replies_of(text)) == (OWN, [f"Subject: ladder\n{THEIRS}"])


@pytest.mark.parametrize(
    ("text", "saved_as", "label"),
    [
        ("“Non” – it’s €4.", "cp1252", "iso-8859-1"),
        ("Déjà vu à Noël.", "utf-8", "us-ascii"),
        ("Déjà vu à Noël.", "utf-8", "iso-8859-1"),
        ("Schöne Grüße aus Köln für Jörg.", "latin-1", "utf-8"),
        ("똠양꿍 먹자.", "cp949", "ks_c_5601-1987"),
        ("朱镕基与𠮷。", "gb18030", "gb2312"),
        ("①の髙橋です。", "cp932", "shift_jis"),
        ("会議です。", "iso2022_jp", "ISO-2022-JP"),
    ],
)
def test_a_charset_is_read_as_mail_programs_mean_it(text, saved_as, label):
    name = f"=?{label}?b?{base64.b64encode(text.encode(saved_as)).decode()}?="
    found = read(mail(text.encode(saved_as), f"{name} <a@example.org>", kind=f"text/plain; charset={label}"))
    assert (found.prose, found.files[0].columns) == (text, [f"{text} <a@example.org>"])


def test_flowed_lines_and_text_on_both_sides_of_a_picture():
    assert (
        read(mail("A boat \nhouse and  \nmore.", kind="text/plain; format=flowed; delsp=yes")).prose
        == "A boathouse and more."
    )
    whole = EmailMessage()
    whole.set_content("Before.")
    whole.add_attachment(b"\x89PNG", "image", "png", disposition="inline")
    whole.add_attachment("After.", disposition="inline")
    whole.add_attachment("Someone’s notes.", filename="notes.txt")
    assert read(bytes(whole)).prose == "Before.\nAfter."


SENDERS = {
    '"Lund, Eva" <eva@example.org>': "One.",
    "Eva Lund <EVA@example.org>": "Two.",
    "Eva <other@example.org>": "Three.",
    '"Lund, Jon" <jon@example.org>': "Four.",
    "Eva Lund <desk@example.org>": "Five.",
    "Eva Berg <desk@example.org>": "Six.",
}


@pytest.mark.parametrize("as_files", [False, True])
@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("Lund, Eva", "One. Two. Five."),
        ("eva@example.org", "One. Two."),
        ("Lund, Eva <eva@example.org>", "One. Two."),
        ("Eva", "Three."),
        ("Lund, Jon, Eva Berg <desk@example.org>", "Four. Six."),
    ],
)
def test_a_sender_is_one_person_however_their_name_is_written(column, expected, as_files):
    mails = [mail(text, sender) for sender, text in SENDERS.items()]
    files = [File(f"{at}.eml", each) for at, each in enumerate(mails)] if as_files else File("a.mbox", mailbox(*mails))
    assert nextword.read(files, column=column).prose.split() == expected.split()


def test_asking_lists_the_people_of_all_files_with_counts():
    files = [
        File("a.mbox", mailbox(*(mail(text, sender) for sender, text in SENDERS.items()))),
        File("b.eml", mail("Hi.", "eva@example.org")),
    ]
    with pytest.raises(Problem, match=r"column: Lund, Eva <eva@example.org> \(3\), ") as asked:
        nextword.read(files, ask_sender=True)
    assert asked.value.code == "which_sender" and len(asked.value.message["values"]["senders"]) == 5
    assert nextword.read(files[1], ask_sender=True).prose == "Hi."


def test_a_mail_answers_one_that_it_does_not_quote():
    question = mail(THEIRS, "per@example.org", "Subject: ladder\nMessage-ID: <1@x>\n")
    answer = mail(OWN, headers="Subject: Re: ladder\nIn-Reply-To: <1@x>\n")
    for files in (File("a.mbox", mailbox(question, answer)), [File("1.eml", answer), File("2.eml", question)]):
        assert replies_of(nextword.read(files, column="Ada Quist")) == [f"Subject: ladder\n{THEIRS}"]


def test_a_bad_mail_is_named_and_costs_no_other():
    broken = mail("No parts.", headers="Subject: lost\n", kind="multipart/mixed; boundary=b")
    text = read(mailbox(mail("One.", "Al <al@"), broken, mail("Two.", "Sales:;<s@example.org>")), "a.mbox")
    assert text.prose == "One.\nTwo."
    assert render(text.files[0].left_out[-1]) == "messages that could not be read: 1 (“lost”)"
    text = nextword.read([File("1.eml", broken), File("2.eml", mail("Two."))])
    assert text.prose == "Two." and "1.eml" in render(text.skipped[0])


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_mailbox_however_it_was_saved(ending, encoding):
    saved = mailbox(mail("Café.\n\nFrom 9:00 to 10:00 I am out.\nNote: call."), mail(">From there, left."))
    saved = saved.replace(b"\n", ending).decode().encode(encoding)
    for name in ("a.mbox", "Sent"):
        assert read(saved, name).prose == "Café.\n\nFrom 9:00 to 10:00 I am out.\nNote: call.\nFrom there, left."


@given(st.lists(st.text("From: \nx", max_size=900), max_size=6), st.integers(1, 3000))
def test_a_mailbox_is_cut_the_same_wherever_its_blocks_end(bodies, block):
    mails = [mail(body.replace("From ", "From_")) for body in bodies]
    data = mailbox(*mails)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mbox, "_BLOCK", block + 50)
        found = list(mbox.mails(io.BytesIO(data), False))[1:]
    assert [raw for _, raw in found] == [each + b"\n" for each in mails]
    assert all(data[offset:].startswith(raw) for offset, raw in found)


def test_a_mailbox_in_a_zip_may_exceed_the_limit_on_text_and_reports_progress():
    packed, stages = io.BytesIO(), []
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Takeout/All.mbox", mailbox(*[mail("x" * 10**6, "per@example.org")] * 12, mail(OWN)))
    limits = nextword.text.options.ReadingLimits(unpacked_bytes=10**6)
    assert (
        read(packed.getvalue(), "a.zip", column="Ada Quist", limits=limits, monitor=Monitor(stages.append)).prose == OWN
    )
    assert 0 < stages[0].fraction < stages[-1].fraction < 1


@pytest.mark.parametrize("subject", ["[EXTERNAL] RE: Plan", "[team] [x] AW: Plan", "Budget"])
def test_outlooks_quote_is_known_whatever_became_of_the_subject(subject):
    block = "From: Ott, Ben\nSent: Monday, March 4, 2024 10:15 AM\nTo: Quist, Ada\nSubject: Plan"
    assert read(mail(f"{OWN}\n\n{block}\n\n{THEIRS}", headers=f"Subject: {subject}\n")).prose == OWN


@pytest.mark.parametrize(
    "own",
    [
        "Hi,\n\nPlease book 4 March 2024 10:15 with Tom <tom@example.org>\n\nAlso bring the keys.",
        "Please come.\n\n----------\nWhen: 4 March 2024, 10:15\nWhere: Room 4\n\nBring your laptop.",
        "Hi Ben,\n\nSent from my old address by mistake.\nThe contract is signed.",
        "Hi Ben,\n\nCan you bring my iPad",
        "你好，\n\n晚上我们喝小米粥吧",
    ],
)
def test_a_mail_that_answers_none_keeps_all(own):
    assert read(mail(own, headers="Subject: Hi\n")).prose == own


@pytest.mark.parametrize(
    "tagline",
    ["Sent with Proton Mail secure email.", "Envoyé de mon iPhone", "获取 Outlook for iOS", "从我的华为手机发送"],
)
def test_a_tagline_goes_also_where_it_is_all(tagline):
    assert read(mailbox(mail(f"{OWN}\n\n{tagline}"), mail(tagline)), "a.mbox").prose == OWN


def test_an_answer_in_small_letters_below_a_quote_stays():
    quote = "> Can you come to the station on Monday morning and bring the keys"
    assert read(mail(f"{quote}\nyes of course.\n\n＞ 明日は来ますか。")).prose == "yes of course."
