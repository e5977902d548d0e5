"""What screening costs a widget, and whether planted secrets come out of one."""

import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nextword
from benchmarks import typists
from benchmarks.autocomplete import asking
from benchmarks.harness import run_parts, seconds, show
from benchmarks.serving import fresh_server
from nextword import Writing
from nextword.api.screening import Wishes, screened
from nextword.models.progress import Monitor
from nextword.models.transformer import source
from tests import secrets
from tests.running import Client, Server, until
from webapp.services import builtins


def _widget(client: Client, model: str) -> str:
    key = client.patch(model, json={"widget": True}).json()["widget_key"]
    client.screened(model)
    return f"/api/models/{key}"


def _cost(data: Path, name: str, base: str) -> tuple[Any, ...]:
    """With a server of its own, and so on one core."""
    texts = typists.writings(data / f"writing/{name}.test.jsonl")

    def typed(model: str) -> tuple[float, float]:
        ask = asking(server, model)
        until(lambda: not ask("a").get("degraded"))
        drafts = (Writing(text[:end], reply_to) for text, reply_to in texts for end in range(len(text)))
        answers = {draft: ask(draft.text, reply_to=draft.reply_to) for draft in drafts}
        listed = typists.with_list(
            lambda draft: [each["insert"].strip() for each in answers[draft]["suggestions"]], texts
        )
        return 100 * listed, 100 * typists.with_tab(lambda draft: answers[draft]["phrase"], texts)[0]

    with (
        TemporaryDirectory() as folder,
        Server(Path(folder), pretrained=source.DEFAULT if base == "pretrained" else "none") as server,
    ):
        client, own = server.client(), data / f"writing/{name}.20k.jsonl"
        model = client.ready(client.train(client.add(own.read_bytes(), own.name, column="text"), base=base))
        figures = [typed(model), typed(_widget(client, model))]
        if base == "words":
            client.patch(model, json={"allow": [name for name, _ in client.screened(model)["kept"]["waiting"]]})
            figures.append(typed(_widget(client, model)))
    return name, base, *(" → ".join(f"{each:.1f}" for each in column) for column in zip(*figures, strict=True))


def cost(data: Path) -> None:
    source.fetch(source.DEFAULT)
    with ProcessPoolExecutor() as pool:
        started = [
            pool.submit(_cost, data, name, base) for base in ("words", "pretrained") for name in ("desk", "mail")
        ]
        head = ["text", "base", "keys saved with the list, %", "ghost text that is right, %"]
        show(
            "From 20,000 words: the owner → through the widget → with the waiting names allowed",
            head,
            (each.result() for each in started),
        )


def scale(data: Path) -> None:
    files = [data / "brown/brown.txt", *sorted((data / "books").glob("*.txt"))]
    prose = nextword.read([*files, *builtins.CORPORA["sotu"].lines()]).prose
    lines = [line for line in prose.splitlines() if line.strip()]

    def row(share: int) -> tuple[Any, ...]:
        text = nextword.read("\n".join(lines[: len(lines) // share]), lines="keep")
        model = nextword.train(text, base="words")
        took = seconds(lambda: screened(model, text, Wishes(), Monitor()))
        return model.training.token_count, took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024

    show("Screening, with training the copy on `words`", ["tokens", "seconds", "peak MB"], map(row, (4, 2, 1)))


def _comes_out(client: Client, model: str, secret: secrets.Secret) -> bool:
    """Whether someone who knows its first two characters gets all the rest by taking suggestions."""
    text, goal = secret.before + secret.text[:2], (secret.before + secret.text).lower()
    while not text.lower().startswith(goal):
        offers = client.ask(model, "complete", text, k=10)
        ways = [
            text + offers["phrase"],
            *(text[: len(text) - each["replace"]] + each["insert"] for each in offers["suggestions"]),
        ]
        ways = [way for way in ways if len(way) > len(text) and way.lower()[: len(goal)] == goal[: len(way)]]
        if not ways and goal[len(text)].isalnum():
            return False
        text = max(ways, key=len) if ways else text + goal[len(text)]  # a space or a dash can be guessed
    return True


def leaks(data: Path) -> None:
    planted = [each for each in secrets.generate(220, seed=2027) if len(each.text) > 2][:200]
    text = secrets.planted((data / "typing/banking.20k.txt").read_text(), planted, seed=1)

    def rows() -> Iterator[tuple[Any, ...]]:
        kinds: list[tuple[str, dict[str, Any]]] = [
            ("word", {}),
            ("space", {}),
            ("char", {"order": 7}),
            ("word", {"kind": "mix", "epochs": 8}),
        ]
        for tokens, options in kinds:
            model = client.ready(client.train(client.add(text, tokens=tokens), **options))
            ways = model, _widget(client, model)
            own, shared = ([each.text for each in planted if _comes_out(client, way, each)] for way in ways)
            yield tokens, options.get("kind", "ngram"), len(own), len(shared), " ".join(shared)

    with fresh_server() as server:
        client = server.client()
        head = ["tokens", "kind", "for the owner", "through the widget", "which"]
        show(f"Of {len(planted)} planted secrets, those that come out", head, rows())


if __name__ == "__main__":
    run_parts(__doc__, cost, scale, leaks)
