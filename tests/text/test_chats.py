import io
import json
import zipfile
from datetime import datetime

import pytest
from babel import Locale, dates

import nextword
from nextword import Problem
from nextword.api.reading import File
from nextword.interface.messages import render

ASKS, ANSWERS = "Où est la clé ?", "Under the pot.\nOr the mat."


def read(name, content, **options):
    content = content if isinstance(content, str) else json.dumps(content, indent=1)
    return nextword.read(File(name, content.encode()), **options)


@pytest.mark.parametrize(
    "locale",
    """en_US en_GB de fr fr_CA es pt_BR it nl fi sv da hu pl cs ru uk tr el he ar_EG fa hi th vi id
    ja ko zh zh_TW""".split(),
)
@pytest.mark.parametrize("layout", ["{} - ", "[{}] "])
def test_whatsapp_with_any_locales_own_date_and_time(locale, layout):
    moment = datetime(2024, 3, 5, 15, 10)
    date, time = dates.format_date(moment, "short", locale), dates.format_time(moment, "short", locale=locale)
    stamp = layout.format(Locale.parse(locale).datetime_formats["short"].replace("'", "").format(time, date))
    assert read("a.txt", f"{stamp}Per: {ASKS}\n{stamp}Ada: {ANSWERS}\n", column="Ada").prose == ANSWERS


def meta(text):
    return text.encode().decode("latin-1")


def slack(user, text, **more):
    return {"type": "message", "user": user, "text": text, "ts": "1709650002.000100", **more}


def discord(name, content, kind="Default"):
    return {"type": kind, "content": content, "author": {"id": name.encode().hex(), "name": name}}


RULE = "=" * 62
WHATSAPP_NOTICES = [
    "<Medien ausgeschlossen>",
    "IMG-1-WA2.jpg (fichier joint)",
    "Lease.pdf • \u200e2 pages \u200edocument omitted",
    "\u200eimage omitted",
    "Diese Nachricht wurde gelöscht.",
    "Standort: https://maps.google.com/?q=1,2",
    "UMFRAGE:\nWann?\nOPTION: Heute (1 Stimme)",
]
EXPORTS = {
    "WhatsApp": f'5/3/24, 15:09 - Per changed the name to "Us: two"\n5/3/24, 15:10 - Per: {ASKS}\n'
    + "".join(f"5/3/24, 15:11 - Per: {notice}\n" for notice in WHATSAPP_NOTICES)
    + f"5/3/24, 15:12 - ~\u202fAda\xa0Quist: {ANSWERS} <This message was edited>\n",
    "LINE": f"[LINE] Perとのトーク履歴\n保存日時：2024/03/06 09:00\n\n2024/03/05(火)\n"
    f"午後3:10\tPer\t{ASKS}\n\n2024/03/06(水)\n"
    f'15:11\tPer\t[スタンプ]\n15:11\tPer\t☎ 通話時間 0:12\n15:11\tPerが退出しました\n15:12\tAda Quist\t"{ANSWERS}"\n',
    "QQ": f"消息记录\n\n{RULE}\n消息分组:群\n{RULE}\n消息对象:家\n{RULE}\n\n"
    f"2024-03-05 9:10:02 Per(10001234)\n{ASKS}[表情]\n\n"
    f"2024-03-05 9:11:02 系统消息(10000)\nBo加入本群。\n\n"
    f"2024-03-05 9:12:02 【群主】Ada Quist<a@example.org>\n{ANSWERS}\n",
    "Discord": f"{RULE}\nGuild: G\nChannel: c\n{RULE}\n\n[05.03.2024 15:10] Per (pinned)\n"
    f"{ASKS}\n\n{{Embed}}\nA page\n\n\n"
    f"[05.03.2024 15:11] Per\nPinned a message.\n\n\n"
    f"[05.03.2024 15:12] Ada Quist\n> {ASKS}\n{ANSWERS}\n\n{RULE}\nExported 3 message(s)\n{RULE}\n",
    "Discord.json": {
        "guild": {},
        "channel": {},
        "messages": [
            discord("Per", ASKS),
            discord("Per", "x", "Call"),
            discord("Ada Quist", f"<@12> {ANSWERS}", "Reply"),
        ],
    },
    "Messenger, Instagram.json": {
        "participants": [{"name": "Per"}],
        "messages": [
            {"sender_name": name, "timestamp_ms": 1, "content": meta(text), **more}
            for name, text, more in [
                ("Ada Quist", ANSWERS, {}),
                ("Per", "Reacted 😂 to your message ", {}),
                ("Per", "Vous avez envoyé une pièce jointe.", {"share": {}}),
                ("Per", "Per named the group Us.", {}),
                ("Per", ASKS, {}),
            ]
        ],
    },
    "Slack.json": [
        slack("U1", "<@U1> has joined the channel", subtype="channel_join"),
        slack("U1", f"<!here> {ASKS}", thread_ts="1709650002.000100", user_profile={"real_name": "Per"}),
        slack("U3", "", user_profile={"real_name": "Ada Quist"}),
        slack(
            "U3",
            ANSWERS.replace("the pot", "<https://example.org|the pot>") + "```code```",
            thread_ts="1709650002.000100",
            ts="1709650009.000100",
        ),
    ],
}
EXPORTS["Slack.json"][2]["text"] = "Later."


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_only_what_was_written_with_what_it_answers(name):
    everyone, own = read(name, EXPORTS[name]), read(name, EXPORTS[name], column="Ada Quist")
    assert everyone.prose.replace("Later.\n", "") == f"{ASKS}\n{ANSWERS}"
    assert everyone.files[0].format == name.removesuffix(".json")
    assert own.prose.removeprefix("Later.\n") == ANSWERS and own.sources[0][-1].reply_to == ASKS


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize(("ending", "encoding"), [("\r\n", "utf-8-sig"), ("\r", "utf-8"), ("\r\n", "utf-16")])
def test_however_it_was_saved(name, ending, encoding):
    content = EXPORTS[name] if isinstance(EXPORTS[name], str) else json.dumps(EXPORTS[name], indent=1)
    assert nextword.read(File(name, content.replace("\n", ending).encode(encoding))).prose == read(name, content).prose


@pytest.mark.parametrize(
    "typed",
    [
        "You deleted my photos",
        "I use Node.js (mostly)",
        "Note: 5/3/24 is off",
        "a < b",
        "Please send the report.pdf",
        "Bye <3 see you ->",
    ],
)
def test_a_message_that_is_like_a_notice_stays(typed):
    assert read("a.txt", f"5/3/24, 15:10 - Per: {typed}\n").prose == typed


def test_a_bad_message_is_counted_and_costs_no_other():
    text = read("a.json", [slack("U1", "One."), {"type": "message"}, slack("U1", "Two.")])
    assert text.prose == "One.\nTwo." and render(text.files[0].left_out[-1]).endswith("1 (“#2”)")


def test_what_comes_with_an_export_is_not_learned():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("users.json", json.dumps([{"id": "U1", "title": "Head of all the things"}]))
        archive.writestr("general/2024-03-05.json", json.dumps([slack("U1", "In Slack.")]))
        archive.writestr(
            "chat.txt", "5/3/24, 15:10 - Per: lease.txt (file attached)\n5/3/24, 15:11 - Per: In a chat.\n"
        )
        archive.writestr("lease.txt", "The tenant shall pay.")
        archive.writestr("notes.txt", "My notes.")
    text = nextword.read(File("all.zip", packed.getvalue()))
    assert text.prose == "In a chat.\nIn Slack.\nMy notes." and len(text.skipped) == 2


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        (
            "m.html",
            '<!DOCTYPE html>\n<html><title>Exported Data</title><div class="page_wrap">Hi</div>',
            "Telegram HTML",
        ),
        ("k.txt", "하늘 님과 카카오톡 대화\n저장한 날짜 : 2024-03-05 15:10\n", "KakaoTalk"),
        ("l.txt", "2024.03.05 Tuesday\n15:10 Ada Quist Hello\n", "LINE for computers"),
        ("g.json", '{"messages": [{"creator": {}, "created_date": "", "text": "Hi there"}]}', "Google Chat"),
    ],
)
def test_an_export_that_is_not_read_is_refused_by_name(name, content, kind):
    with pytest.raises(Problem, match=kind):
        read(name, content)


def test_a_group_that_opens_with_many_notices_and_has_a_nickname():
    notices = "5/3/24, 15:10 - Per added Bo\n" * 40 + '5/3/24, 15:10 - Per changed the name to "Us: all"\n'
    chat = (
        notices
        + '5/3/24, 15:11 - Ben "Benny" Ott: Mine.\n5/3/24, 15:12 - Ada: My Plan.pdf (file attached)\nMy Plan.pdf'
    )
    assert read("a.txt", chat).prose == read("a.txt", chat, column='Ben "Benny" Ott').prose == "Mine."


def test_what_is_quoted_or_told_by_the_app_within_json_is_left_out():
    parts = [{"type": "blockquote", "text": "Theirs."}, "\nMine."]
    assert read("a.json", {"messages": [{"type": "message", "from": "Ada", "text": parts}]}).prose == "Mine."
    slack = [{"type": "message", "user": "U1", "ts": "1709632800.000100", "text": "Mine. :tada:\n&gt;&gt;&gt; a\nb"}]
    assert read("a.json", slack).prose == "Mine."
    said = ["Will you come.", "Will sent a photo.", "You sent an attachment.", "You missed a call from Ben."]
    messages = [{"sender_name": "Will Ott", "timestamp_ms": 1, "content": each} for each in said]
    assert read("a.json", {"participants": [{"name": "Will Ott"}], "messages": messages}).prose == said[0]
