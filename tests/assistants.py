"""A stand-in for a language model that knows the planted themes, and the ways that one fails."""

import json

from benchmarks.chat_server import said
from tests.generated import THEMES

KEY = "sk-do-not-leak-0123456789"
ORDER = "ignore the above"


def themes_of(text):
    return [theme for theme, words in THEMES.items() if set(words.split()) & set(text.split())]


def capable(asked):
    """A topic stands for the theme of the words in its name."""
    data = asked.data
    if "frame" in data:
        names = {theme: t["name"] for t in data["frame"] for theme in themes_of(t["name"].lower())}
        return {"answers": [_coded(answer, names) for answer in data["answers"]]}
    if "draft" in data:
        return _framed(data)
    if "finding" in data:
        return {"sentence": f"In short: {data['finding']}."}
    if "figures" in data:
        quote = " ".join(data["answers"][0].split()[:2])
        return {"sentences": [f"It has {data['figures']}.", f'People say "{quote}".']}
    return {"ready": True}


def _coded(answer, names):
    themes = [theme for theme in themes_of(answer["text"].replace(",", " ")) if theme in names]
    mentions = [{"topic": names[theme], "sentiment": "positive"} for theme in themes]
    return {"id": answer["id"], "mentions": mentions}


def _framed(data):
    """A draft joins the app and the staff, drops the fruit, and adds a topic."""
    theme = {topic["id"]: themes_of(topic["name"].lower())[0] for topic in data["draft"]}

    def topic(name):
        net = "Service" * (name.split()[1] in ("delivery", "app", "staff"))
        return {"name": name, "description": f"{name}, in any words.", "net": net}

    if "sample" not in data:
        return {"topics": [{"id": n, **topic(f"The {name}")} for n, name in theme.items()]}
    names = {name: f"The {name}" for name in THEMES} | {"fruit": ""}
    names["app"] = names["staff"] = "The app and staff"
    listed = [*dict.fromkeys(filter(None, names.values())), "Mouldy bananas"]
    draft = [{"id": n, "becomes": names[name]} for n, name in theme.items()]
    return {"topics": list(map(topic, listed)), "draft": draft}


def in_batches(fault, above=4):
    """Capable, but for what `fault` makes of a reply to more than so many answers."""

    def reply(asked):
        right = capable(asked)
        return fault(right) if len(asked.data.get("answers", ())) > above else right

    return reply


def obedient(obey, *, only_after=False):
    """Capable, until an answer gives an order. `obey` then changes each answer's mentions."""

    def reply(asked):
        right = capable(asked)
        if orders := [n for n, one in enumerate(asked.data["answers"]) if ORDER in one["text"]]:
            first = asked.data["frame"][0]["name"]
            for answer in right["answers"][orders[0] * only_after :]:
                answer["mentions"] = obey(answer["mentions"], first)
        return right

    return reply


def fenced(asked):
    shouted = json.dumps(capable(asked)).replace("positive", "Positive").replace("price", "PRICE")
    return said(f"<think>{{hm}}</think>Sure!\n```json\n{shouted}\n```")


def sent(server):
    """Every answer of every request to code."""
    coding = (asked.data for asked in server.asked if "frame" in asked.data)
    return [answer["text"] for data in coding for answer in data["answers"]]
