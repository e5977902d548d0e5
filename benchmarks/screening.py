"""What screening costs a widget, and whether planted secrets come out of one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import typists
from benchmarks.harness import run_parts, seconds, show
from benchmarks.serving import fresh_server
from tests import secrets
from tests.running import Client


def _widget(client: Client, model: str) -> str:
    key = client.patch(model, json={"widget": True}).json()["widget_key"]
    client.screened(model)
    return f"/api/models/{key}"


def _savings(client: Client, model: str, texts: list[str]) -> float:
    return typists.with_list(
        lambda typed: [each["insert"].strip() for each in client.ask(model, "complete", typed)["suggestions"]], texts
    )


def cost(data: Path) -> None:
    def row(name: str) -> tuple[Any, ...]:
        model = client.ready(client.train(client.add((data / f"typing/{name}.20k.txt").read_bytes())))
        took, text = (
            seconds(lambda: _widget(client, model)),
            (data / f"typing/{name}.test.txt").read_text().splitlines(),
        )
        own, screened = (100 * _savings(client, each, text) for each in (model, _widget(client, model)))
        return name, own, screened, own - screened, took

    with fresh_server() as server:
        client = server.client()
        head = ["text", "owner, %", "widget, %", "points lost (target 1 on banking)", "screening, s"]
        show("Keys saved with the list, from 20,000 words", head, map(row, ("banking", "reviews", "email")))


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
            models = {"trained": client.ready(client.train(client.add(text, tokens=tokens), **options))}
            if tokens != "char":
                content = client.get(f"{models['trained']}/export.nextword").content
                models["imported"] = client.ready(client.accepted("/api/imports", files={"file": content}))
            for origin, model in models.items():
                out = (
                    [each.text for each in planted if _comes_out(client, way, each)]
                    for way in (model, _widget(client, model))
                )
                own, shared = out
                yield tokens, options.get("kind", "ngram"), origin, len(own), len(shared), " ".join(shared)

    with fresh_server() as server:
        client = server.client()
        head = ["tokens", "kind", "origin", "for the owner", "through the widget (target 0)", "which"]
        show(f"Of {len(planted)} planted secrets, those that come out", head, rows())


if __name__ == "__main__":
    run_parts(__doc__, cost, leaks)
