import pytest

from pith.engine.text.mail import without_mail
from pith.engine.text.omissions import Omissions
from pith.engine.text.preprocessing import Preprocessing
from tests.engine.text.test_boilerplate import TEXTS, half_with

LATE = "The van was late."
NOTICE = (
    "Diese Nachricht ist nur für den Empfänger bestimmt und darf ohne unsere Erlaubnis weder "
    "kopiert noch weitergegeben werden."
)


@pytest.mark.parametrize(
    "template",
    [
        "Hello,\n\n{}\n\nKind regards,\nAnn Lee\nHead of Sales | Acme Ltd\nTel +44 20 7946 0100",
        "Dear support team,\n{}\nThanks\nBob",
        "Sehr geehrte Damen und Herren,\n\n{}\n\nMit freundlichen Grüßen\nEva Meier",
        "{} Best regards, Ann Lee Acme Ltd",
        "{}\n-- \nann",
        "{}\n\nAnn Lee\nAcme Ltd\n020 7946 0100",
        "{}\n\nOn Sun, 7 Jan 2024 at 10:06, Shop <a@example.com> wrote:\n> We have it.\n> Bye",
        "{}\n\nOn Sun, 7 Jan 2024 at 10:06, Shop <\na@example.com> wrote:\nWe have it.",
        "On 7 Jan 2024, Shop wrote:\n> What happened?\n\n{}",
        "{} On Sun, 7 Jan 2024, Shop wrote: We have it.",
        "{}\nAm 07.01.2024 um 10:06 schrieb Shop <a@example.com>:\n> Danke",
        "{}\nLe dim. 7 janv. 2024 à 10:06, Shop a écrit :\n> Merci",
        "{}\n\n-----Original Message-----\nWe have it.",
        "{}\n________________________________\nFrom: Shop\nSent: Sunday\nTo: Ann\n\nWe have it.",
        "From: Ann\nSent: 7 January 2024\nTo: Shop\nSubject: RE: \n\n{}",
        "2024-03-01 10:12:10 - Ann Lee (Additional comments)\n{}\nRef:MSG001000",
        "{}\n##- Please type your reply above this line -##\nYour request is open.",
    ],
)
def test_only_the_message_is_left(template):
    assert without_mail(template.format(LATE)) == LATE


@pytest.mark.parametrize(
    "text",
    [
        "Thanks",
        "Hello, the van was late. Thanks for nothing",
        "With regards to the van: it was late.",
        "It was late. Regards to the driver, who ran all the way and was very kind about it.",
        "In 2023 I wrote: never again.",
        "> 5 hours in the queue",
        "Waiting times:\n> 4 hours in A&E\n> 2 hours for a bed",
        "Beste App aller Zeiten!\nNur zu teuer",
        "Hello my order never arrived,\nplease help",
        "Name: Ann\nFrom: a@example.com\nTo: support\nMessage: The van was late",
        "It was cancelled.\nFrom: London To: Leeds\nI want a refund.",
        "Cannot log in.\n\nOrder Details\nOrder 1234567890\nWrong size sent",
        "The nurse was kind. Regards Dr Smith, he was rude and never explained the scan.",
        "Parking,\nFood,\nBest coffee in town",
        "It was late.\n\nPlease call 020 7946 0100\nafter five",
    ],
)
def test_the_writers_own_words_stay(text):
    assert without_mail(text) == text


def test_a_postscript_and_a_bare_forward_stay():
    assert (
        without_mail("Late.\nThanks,\nAnn\nAnd the box was wet.") == "Late.\nAnd the box was wet."
    )
    assert without_mail("Good food\n--\nBad: the room was dirty.").endswith("dirty.")
    envelope = "---------- Forwarded message ---------\nFrom: Ann\nDate: 7 Jan 2024\nTo: Shop"
    assert (
        without_mail(f"See below.\n\n{envelope}\n\n{LATE}").split() == f"See below. {LATE}".split()
    )


@pytest.mark.parametrize(
    "template",
    [
        "{text}\n\nRegards,\n{name}\nTel 020 7946 {number}\n\n" + NOTICE,
        "{text}. " + NOTICE,
        "{text}\n\nVon meinem Telefon gesendet",
        "{text} Sent from my iPhone",
        "{text}\nAcme - we deliver smiles",
        "<div>{text}</div><div>On 7 Jan 2024, {name} wrote:</div><blockquote>Hi</blockquote>",
    ],
)
def test_what_repeats_is_left_out_by_default_and_can_be_kept(template):
    texts = half_with(template)
    usual = Preprocessing.detect(texts, "en")
    assert [usual.clean(text).rstrip(".") for text in texts] == TEXTS
    assert "(30 rows)" in Omissions.of(((text, 1) for text in texts), usual).notes[-1]
    kept = Preprocessing.detect(texts, "en", keep_boilerplate=True)
    assert kept.clean(texts[1]).rstrip(".") != TEXTS[1]


@pytest.mark.parametrize(
    "template",
    [
        "[Billing] {text}",
        "Price: {text}",
        "{text}. I want to unsubscribe.",
        "{text}. The parcel was sent from China.",
        "{text}\nParking too dear",
    ],
)
def test_what_may_say_something_is_only_offered(template):
    usual = Preprocessing.detect(texts := half_with(template), "en")
    assert (usual.ignore, usual.mail, len(usual.offers(texts))) == ((), False, 1)


def test_lines_of_a_list_are_no_footer():
    wishes = ["More parking please", "Cheaper coffee please", "Longer opening hours"]
    texts = [
        f"{t}\n{wishes[n % 3]}" if n % 2 else f"{wishes[n % 3]}\n{t}" for n, t in enumerate(TEXTS)
    ]
    assert Preprocessing.detect(texts, "en").ignore == ()
