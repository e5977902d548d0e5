"""WhatsApp's text export, from Android or an iPhone."""

import re
from collections.abc import Iterator

from nextword.text.chats.conversation import between, conversation, lines_of
from nextword.text.chats.stamps import WHATSAPP_SENDER, WHATSAPP_STAMP
from nextword.text.document import Document
from nextword.text.senders import Letter, Sender, tidy

_START = re.compile(f"^{WHATSAPP_STAMP}(?:{WHATSAPP_SENDER})?", re.MULTILINE)
_SUFFIXES = "jpe?g|png|gif|webp|heic|mp[34]|mov|3gp|m4a|opus|ogg|aac|vcf|pdf|docx?|xlsx?|pptx?|txt|csv|zip|apk"
_FILE = rf"[^\n/:<>•]{{1,150}}\.(?i:{_SUFFIXES})"
_NOT_WRITTEN = re.compile(
    "|".join(
        [
            rf"^[\u200e\u200f]?{_FILE}(?:\s\([^()\n]+\)|\s•.*|\s\u200e.*)$(?:\n{_FILE}$)?",  # an attachment
            rf"^(?=\S+$){_FILE}$",
            r"\u200e.*",  # an iPhone marks the app's own words so
            r"<(?!3)[^<>\n]{1,200}(?<!-)>\s*$",  # and Android so
            r"^[^\s:]+\s?: https://maps\.google\.com/\S+$",  # a location
            r"\A[^\W\da-z]+\s?[:：]\n.*(?:\n[^\W\da-z]+\s?[:：].*[(（].*\d.*[)）])+",  # a poll, with its votes
        ]
    ),
    re.MULTILINE,
)
_ATTACHED = re.compile(rf"^\u200e?({_FILE})\s\(|<[^<>:]+: ({_FILE})>", re.MULTILINE)
# Android writes these as if they had been typed, so only their words tell.
_UNMARKED_NOTICES = frozenset(
    """null|this message was deleted|you deleted this message|missed voice call|missed video call
    |waiting for this message. this may take a while
    |waiting for this message|live location shared|se eliminó este mensaje|este mensaje fue eliminado
    |eliminaste este mensaje|llamada perdida|videollamada perdida|diese nachricht wurde gelöscht
    |du hast diese nachricht gelöscht|verpasster sprachanruf|verpasster videoanruf|ce message a été supprimé
    |vous avez supprimé ce message|appel vocal manqué|appel vidéo manqué|mensagem apagada
    |essa mensagem foi apagada|esta mensagem foi apagada|você apagou essa mensagem|você apagou esta mensagem
    |chamada de voz perdida|chamada de vídeo perdida|questo messaggio è stato eliminato
    |hai eliminato questo messaggio|dit bericht is verwijderd|je hebt dit bericht verwijderd
    |u hebt dit bericht verwijderd|данное сообщение удалено|это сообщение было удалено
    |пропущенный аудиозвонок|пропущенный видеозвонок
    |вы удалили данное сообщение|bu mesaj silindi|bu mesajı sildiniz|ta wiadomość została usunięta
    |pesan ini telah dihapus|pesan ini dihapus|anda menghapus pesan ini|这条消息已被删除|此消息已删除
    |消息已删除|你已删除这条消息|你删除了这条消息|您已删除此消息|此訊息已刪除|你已刪除此訊息|您已刪除此訊息
    |未接语音通话|未接视频通话|未接語音通話|未接視訊通話|このメッセージは削除されました
    |このメッセージを削除しました|삭제된 메시지입니다|이 메시지를 삭제했습니다|تم حذف هذه الرسالة""".replace(
        "\n    ", ""
    ).split("|")
)


def read(document: Document) -> Iterator[Letter]:
    def letter(record: tuple[re.Match[str], str]) -> Letter | None:
        start, text = record
        if not start[1] or tidy(text).casefold().rstrip(".。") in _UNMARKED_NOTICES:
            return None
        document.attachments.update(android or iphone for android, iphone in _ATTACHED.findall(text))
        return Letter(Sender(tidy(start[1])), _NOT_WRITTEN.sub("", text).replace("\u2068", "").replace("\u2069", ""))

    return conversation(document, between(lines_of(document), _START), letter)
