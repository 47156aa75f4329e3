"""The rater models by name."""

from fewlabels.core.registry import Registry

RATER_MODELS = Registry(
    "consensus method",
    {
        "equal": "fewlabels.raters.models.equal:Equal",
        "dawid-skene": "fewlabels.raters.models.dawid_skene:DawidSkene",
        "pooled": "fewlabels.raters.models.pooled:Pooled",
        "profiles": "fewlabels.raters.models.profiles:Profiles",
        "difficulty": "fewlabels.raters.models.difficulty:Difficulty",
        "subtypes": "fewlabels.raters.models.subtypes:Subtypes",
        "correlated": "fewlabels.raters.models.correlated:Correlated",
        "continuous": "fewlabels.raters.models.continuous:Continuous",
        "bwa": "fewlabels.raters.models.bwa:WeightedAverage",
        "ordinal": "fewlabels.raters.models.ordinal:Ordinal",
    },
)
