"""The settings of each family of models. Free of torch, so that the form can be built from it."""

from dataclasses import replace

from pith.engine.models.settings import Setting

TRAINING_TEXTS = Setting(
    "training_texts", "Most texts to learn from", int, 40_000, 100, 10_000_000,
    help="A larger file is learned from a random sample of this size. Every row is still coded.",
)  # fmt: skip

# fmt: off
NEURAL = (
    Setting("preset", "Recipe", str, "context", choices=("context", "paper"),
            help="'context' also learns from each text's meaning and its nearest neighbours. "
                 "'paper' is the published objective, on words and word vectors alone."),
    Setting("epochs", "Passes over the texts", int, 7, 1, 1000, paper=10,
            help="Small files get more, so that every run takes enough steps."),
    Setting("learning_rate", "Learning rate", float, 0.015, 1e-6, 1.0, paper=0.01,
            help="The size of each training step. Lower it if training diverges."),
    Setting("batch_size", "Texts in each step", int, 256, 2, 65_536, paper=128,
            help="Larger batches are faster on a graphics card."),
    Setting("neighbours", "Neighbours of each text", int, 10, 1, 200,
            help="How many similar texts lend each text their context. Small files use fewer."),
    Setting("smoothing", "Rounds of averaging over neighbours", int, 20, 0, 100,
            help="More rounds give broader, smoother topics."),
    Setting("lexical_weight", "Weight of wording beside meaning", float, 0.45, 0.0, 3.0,
            help="Raise it when topics hinge on exact terms, such as product names."),
    Setting("marker_weight", "Weight of words that mark a topic", float, 0.7, 0.0, 3.0,
            help="Neighbours are found a second time, heeding such words; 0 skips that."),
    Setting("context_weight", "Weight of the neighbours' evidence", float, 2.5, 0.0, 100.0,
            help="How firmly each text is held to the topic of its neighbourhood."),
    Setting("objective_weight", "Weight of the words' evidence", float, 1.0, 0.0, 100.0,
            help="How much it matters that a text's topics explain its words."),
    TRAINING_TEXTS,
)

CRNTM = (
    *(replace(s, paper=0.005) if s.name == "learning_rate" else s for s in NEURAL),
    Setting("gates", "Topic controller", bool, True,
            help="Lets each text switch off the topics it is not about."),
    Setting("gate_alpha", "Gate prior, alpha", float, 0.1, 0.01, 10.0, paper=0.5,
            help="Higher values keep more gates open."),
    Setting("gate_beta", "Gate prior, beta", float, 2.0, 0.01, 10.0, paper=0.5,
            help="Higher values keep more gates shut."),
    Setting("gaussian_kl", "Weight of the prior on proportions", float, 0.01, 0.0, 10.0, paper=0.1,
            help="Higher values pull every text towards the same mix of topics."),
    Setting("beta_kl", "Weight of the prior on gates", float, 0.01, 0.0, 10.0, paper=0.1,
            help="Higher values pull every gate towards its prior."),
)

COMPONENTS = Setting("components", "Gaussians in each topic", int, 25, 1, 100,
                     help="More let a topic cover words that lie far apart in meaning.")

def _lasso(default: float) -> Setting:
    return Setting("lasso", "Penalty on each word's topics", float, default, 0.0, 20.0,
                   help="Higher values leave each word fewer topics.")

def _group_lasso(default: float) -> Setting:
    return Setting("group_lasso", "Penalty on each text's topics", float, default, 0.0, 20.0,
                   help="Higher values leave each text fewer topics.")

NSTC = (*NEURAL, _lasso(1.0))
NSTCE = (
    *NSTC,
    Setting("encoder_weight", "Weight of the one-step encoder", float, 1.0, 0.0, 100.0,
            help="How closely word codes must follow what a single layer predicts from the words."),
)
NGSTC = (*NEURAL, _group_lasso(1.0))
NSTCSG = (*NEURAL, _lasso(0.6), _group_lasso(0.4))

STC = (
    Setting("epochs", "Passes over the texts", int, 30, 1, 1000,
            help="Each pass updates the codes, then the dictionary."),
    _lasso(0.0001),
    Setting("document_lasso", "Penalty on each text's topics", float, 0.3, 0.001, 20.0,
            help="Higher values leave each text fewer topics."),
    Setting("coupling", "Pull of a text on its words", float, 0.3, 0.001, 100.0,
            help="Higher values keep each word's code closer to its text's."),
    TRAINING_TEXTS,
)

LDA = (
    Setting("epochs", "Passes over the texts", int, 10, 1, 1000,
            help="Small files get more, so that every run takes enough steps."),
    Setting("topic_prior", "Prior on a text's topics", float, 0.1, 0.0001, 1.0,
            help="Lower values leave each text fewer topics."),
    Setting("word_prior", "Prior on a topic's words", float, 0.01, 0.0001, 1.0,
            help="Lower values leave each topic fewer words."),
    TRAINING_TEXTS,
)
# fmt: on
