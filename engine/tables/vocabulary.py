"""Words that people put in column names, in the languages Pith is most used in."""

import re

TEXT_WORDS = frozenset(
    """
    text comment answer response feedback review message description verbatim body content tweet
    post note remark suggestion complaint question query sentence utterance opinion reason summary
    kommentar kommentare antwort antworten freitext texte beschreibung anmerkung anmerkungen
    nachricht meinung bemerkung rückmeldung commentaire réponse avis remarque texto comentario
    respuesta opinión opiniones descripción mensaje comentário resposta testo commento commenti
    risposta risposte tekst opmerking opmerkingen antwoord reactie komentarz odpowiedź opinia
    komentář odpověď yorum metin svar текст комментарий комментарии ответ отзыв отзывы сообщение
    σχόλιο κείμενο 文本 评论 内容 反馈 意见 回答 評論 內容 意見 テキスト コメント 本文 感想 自由記述
    텍스트 댓글 의견 내용 답변 تعليق نص
    """.split()  # noqa: SIM905
)
ID_WORDS = frozenset("id uuid guid key nr index identifier 编号 序号 番号".split())  # noqa: SIM905
PERSONAL_WORDS = frozenset(
    """
    name firstname lastname surname username author address street city email mail phone url link
    agent adresse anschrift straße strasse vorname nachname nom prénom nombre dirección nome
    indirizzo адрес имя 姓名 地址 住所 氏名
    """.split()  # noqa: SIM905
)
DATE_WORDS = frozenset(
    """
    date time timestamp datetime created updated submitted datum zeit fecha data дата 日期 时间 日付
    """.split()  # noqa: SIM905
)
_OTHER_WORDS = frozenset(
    """
    label category class topic theme title headline subject rating score star nps region country
    age gender user customer respondent participant ticket survey status type source channel split
    language sentiment group
    segment department year month value number item product column field document doc input
    kategorie bewertung titel kunde land
    catégorie categoría categoria оценка 标题 评分 类别 評価
    """.split()  # noqa: SIM905
)
_QUALIFIERS = frozenset(
    {"open", "ended", "free", "raw", "full", "clean", "additional", "general", "other", "your"}
)
_HEADER_WORDS = TEXT_WORDS | ID_WORDS | PERSONAL_WORDS | DATE_WORDS | _OTHER_WORDS


def name_words(name: str) -> list[str]:
    """The words of a name such as reviewText or Customer_comments, in the singular."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:500])
    words = re.findall(r"[^\W\d_]+", spaced.lower())
    return [word if word in _HEADER_WORDS else word.removesuffix("s") for word in words]


def names_a_date(name: str) -> bool:
    """As "Date", "closed_at" and "Gemeldet am" do. "Time" may be a duration."""
    words = name_words(name)
    if 2 <= len(words) <= 3 and words[-1] in ("at", "on", "am", "le", "el", "il", "op", "em"):
        return True
    return bool((DATE_WORDS - {"time", "zeit", "data"}) & set(words))


def is_usual_name(cell: str) -> bool:
    """Made only of words for columns: "Customer feedback" is, "Great feedback" is not."""
    if re.fullmatch(r"[QV]\d{1,3}([_.]\w+)?", cell.strip(), re.IGNORECASE):
        return True
    words = [word for word in name_words(cell) if word not in _QUALIFIERS]
    if not 0 < len(words) <= 4 or cell.rstrip().endswith((".", "!")):
        return False
    # A number after a space is how rows differ ("answer 12"); names have "answer_12".
    return all(word in _HEADER_WORDS for word in words) and not re.search(r" \d", cell)
