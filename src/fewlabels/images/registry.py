"""The feature sets by name. Each is a function from `Tiles` to a list of `Block`."""

from fewlabels.core.registry import Registry

DEFAULT_SET = "colour-texture"
NUCLEI = "nuclei"

FEATURE_SETS = Registry(
    "set of image features",
    {
        DEFAULT_SET: "fewlabels.images.colour_texture:colour_texture",
        "texture": "fewlabels.images.texture_bank:texture_bank",
        NUCLEI: "fewlabels.images.nuclei.features:nuclear_features",
    },
)
