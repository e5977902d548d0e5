"""What the library answers. The API's JSON and its OpenAPI document are made from these classes."""

from msgspec import UNSET, UnsetType

from nextword.interface.messages import Message
from nextword.interface.options import Value
from nextword.interface.tables import Result

Fitted = dict[str, bool | int | float | list[int | float]]
"""What a smoother found for one order, by name."""


class Valued(Result, kw_only=True):
    """Has a `probability`; or a `score`, if the model's numbers do not sum to 1."""

    probability: float | None = None
    score: float | None = None

    @property
    def value(self) -> float:
        """Whichever of the two it has."""
        return self.probability or self.score or 0.0


class Part(Result):
    """What one part of a mixture gave a token. The products of `weight` and `probability` add up to the token's."""

    part: str
    weight: float
    probability: float


class Prediction(Valued):
    token: str  # as the model counts it
    word: str  # as it is usually written
    parts: list[Part] | None = None


class Predictions(Result):
    predictions: list[Prediction]
    rest: float | None = None  # the probability of all other tokens
    unseen_context: list[str] | None = None  # why there are no predictions


class Suggestion(Valued):
    """To take it, delete `replace` code points and type `insert`, then a space if `space`."""

    word: str
    replace: int
    insert: str
    match: str  # exact, typo, pinyin, or typed: earlier in the text
    space: bool


class Completion(Result):
    suggestions: list[Suggestion]
    phrase: str  # the ghost text
    tokens: str  # how the model cuts text
    confidence: float | None = None  # how likely the phrase is to be right
    spaced_marks: str = ""  # closing marks that its language writes with a space before them, as French does “?”
    degraded: bool = False  # the transformer was away or busy, so only the other parts spoke


class Spelling(Result):
    """One word that may have been meant."""

    word: str
    slip: float  # the chance of typing what was typed, if this was meant
    probability: float  # the model's, for this word and those that follow
    product: float


class Change(Result):
    start: int  # code points in the text that was sent
    end: int
    typed: str
    word: str
    candidates: list[Spelling]  # best first; what was typed is among them
    following: str  # the words after it that `probability` covers


class Correction(Result):
    text: str
    changes: list[Change]


class Candidate(Result):
    text: str
    probability: float  # among those that were found


class Conversion(Result):
    text: str
    candidates: list[Candidate]  # best first


class Zero(Result):
    """How many tokens have probability 0, and one of them with its context."""

    count: int
    ngram: list[str]


class Figures(Result):
    """An infinite or undefined figure is None."""

    perplexity: float | None
    perplexity_known: float | None
    log10: float | None
    token_count: int
    unknown_count: int
    zero: Zero | None = None
    measure: str = "probability"  # or score: then there is no perplexity
    joined_lines: int = 0


class TokenScore(Result, gc=False):
    """As `Valued`, but with no keywords to pass: millions are made."""

    token: str
    known: bool
    bits: float | None  # its surprise, −log₂ of its probability; None if that is 0, or is only a score
    start: int | None  # code points in the text that was sent; None in a report that 0.2 or earlier made
    end: int | None
    probability: float | None = None
    score: float | None = None

    @property
    def value(self) -> float:
        return self.probability or self.score or 0.0


class SentenceScore(Figures, kw_only=True):
    text: str
    tokens: list[TokenScore] | None = None


class Row(Result, gc=False):
    """One text's figures, with its sentences pooled."""

    row: int  # from 1
    id: str | int | float | None | UnsetType  # unset unless a column was named
    perplexity: float | None
    perplexity_known: float | None
    log10: float | None
    bits_per_character: float | None
    token_count: int
    unknown_count: int
    error: str | None = None  # why the record could not be read; it then counts as empty


class Score(Figures, kw_only=True):
    sentences: list[SentenceScore] | None = None
    rows: list[Row] | None = None  # instead, for a list of texts


class Ranked(Figures, kw_only=True):
    top1: float
    top3: float
    top5: float
    keystroke_savings: float


class Tab(Result):
    """How ghost text served a typist who takes it whenever it is right."""

    right: float | None  # offers taken ÷ offers shown; None if none was shown
    saved: float  # characters taken, less one for each Tab, ÷ `characters`
    shown: int
    characters: int  # typed, from the start of the text
    confidence: float


class Evaluation(Ranked, kw_only=True):
    context: str
    bits_per_character: float | None
    tab: Tab | None = None


class HeldOut(Ranked, kw_only=True):
    """On a corpus's test part. Models can be ranked by perplexity only if `basis` is the same."""

    repeats_dropped: int
    basis: str


class Generation(Result):
    text: str  # with the prompt
    continuation: str
    stopped: str  # end, or length


class Neighbour(Result):
    word: str
    similarity: float


class Neighbours(Result):
    neighbours: list[Neighbour]


class Bigrams(Result):
    """In each table, a row is the first word and a column the second."""

    words: list[str]
    totals: list[int]  # C: how often each word was followed by anything
    counts: list[list[int]]
    probabilities: list[list[float]]
    reconstituted: list[list[float]]  # probability × C
    unknown: list[str] | None = None  # the words that the model lacks, which have the figures of `<unk>`


class Equation(Result):
    """name = formula = numbers = value"""

    name: str
    formula: str
    numbers: str
    value: float


class NgramStep(Result):
    order: int
    context: list[str]
    context_seen: bool
    seen: bool
    count: int | None
    context_count: int | None
    continuation: bool  # the counts are of the different words before an n-gram
    values: dict[str, int | float]
    equations: list[Equation]
    probability: float


class NgramWorking(Result):
    smoothing: str | None
    counted: bool
    steps: list[NgramStep]


class NetworkSizes(Result):
    architecture: str
    classes: int
    embedding: int
    hidden: int
    window: int
    span: int


class ContextWord(Result):
    token: str
    joined: bool  # it enters by its position
    probability_without: float


class SoftmaxTerm(Result):
    token: str | None  # None for the class of rare words
    score: float
    term: float  # exp(score − the largest score)


class Softmax(Result):
    """The token's term, the rivals' and `others_sum` add up to `total`."""

    own: SoftmaxTerm
    rivals: list[SoftmaxTerm]  # the largest
    others: int
    others_sum: float
    total: float
    values: dict[str, float]
    equations: list[Equation]


class NetworkWorking(NetworkSizes, kw_only=True):
    inputs: int
    context: list[ContextWord]
    rare_share: float
    rare_words: int  # in the token's class
    softmax: Softmax
    probability: float


class Term(Result):
    """One term of a sum: the product of its factors."""

    label: str
    factors: list[float]


class PartWorking(Result):
    """Of a cache, or of a base that is no model of a person's own."""

    part: str
    context: list[str]
    values: dict[str, int | float]
    terms: list[Term]
    equations: list[Equation]
    probability: float


class Working(Result, kw_only=True):
    """Where a probability comes from. Each model, and each part of one, fills in what it has."""

    parts: list[Part] | None = None
    ngram: NgramWorking | None = None
    nnlm: NetworkWorking | None = None
    phrases: NgramWorking | None = None
    steps: list[PartWorking] | None = None
    own_parts: list[Part] | None = None  # of the part “own”, if that is a mixture too
    base: "Working | None" = None


class Explanation(Working, kw_only=True):
    token: str
    known: bool
    probability: float | None = None
    score: float | None = None
    rank: int | None
    expected: list[Prediction]

    @property
    def value(self) -> float:
        return self.probability or self.score or 0.0


class OrderFacts(Result):
    order: int
    ngrams: int
    bytes: int
    fitted: Fitted


class WordClass(Result):
    """Words that share Jelinek-Mercer's λ as the last of a context."""

    words: list[str]  # the commonest
    size: int
    lambdas: list[float]  # from order 2 up


class NetworkFacts(NetworkSizes, kw_only=True):
    weights: int


class Weights(Result):
    """Which pretrained model: its name on the hub, and a digest of its weights and tokenizer."""

    name: str
    digest: str


class BaseFacts(Result):
    """What a model stands on."""

    kind: str  # words, pretrained or model
    language: str | None = None
    weights: Weights | None = None
    share: float = 0.0  # its mean weight on the text that fitted it, or as given
    fitted_on: int = 0  # tokens
    own_vocabulary_size: int = 0
    merges: bool = False  # whether both are n-gram models, which one ARPA file can hold
    arpa_gap: float | None = None  # by which share that file's perplexity is higher, on held-out text


class Facts(Result):
    """What a model is, and what it fitted."""

    kind: str
    tokens: str
    vocabulary_size: int
    order: int | None = None
    smoothing: str | None | UnsetType = UNSET  # None for an imported table
    orders: list[OrderFacts] | None = None
    network: NetworkFacts | None = None
    base: BaseFacts | None = None
    classes: list[WordClass] | None = None
    no_end: bool = False


class CurvePoint(Result):
    passes: float
    train: float
    valid: float | None


class Guess(Result):
    token: str
    probability: float


class Sample(Result):
    text: str
    predictions: list[Guess]


class Run(Result):
    """How a network's training went."""

    passes: float
    stopped_early: bool
    device: str
    tokens_per_second: int
    curve: list[CurvePoint]
    baseline: float | None  # a trigram's perplexity on the same validation text
    samples: list[Sample]


class Training(Result):
    """How a model was made. An imported one has none."""

    options: dict[str, Value]
    notes: list[Message]
    token_count: int
    seconds: float
    held_out: HeldOut | None = None
    run: Run | None = None


class Progress(Result):
    """What long work reports. A network's run adds the rest."""

    stage: Message
    fraction: float | None
    can_finish: bool = False  # stopping now would keep a model
    tokens_per_second: int | None = None
    seconds_left: float | None = None
    curve: list[CurvePoint] | None = None
    baseline: float | None = None
    samples: list[Sample] | None = None


class FileRead(Result):
    """How one file was read."""

    name: str
    format: str
    characters: int
    encoding: str | None
    column: str | None
    columns: list[str]
    left_out: list[Message]
    joined_lines: int = 0
