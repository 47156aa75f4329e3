"""The bag learners and bag embeddings by name."""

from fewlabels.core.registry import Registry

BAG_LEARNERS = Registry(
    "bag learner",
    {
        "auto": "fewlabels.bags.default.auto:BagClassifier",
        "statistics": "fewlabels.bags.whole.statistics:BagStatistics",
        "dissimilarity": "fewlabels.bags.whole.dissimilarity:BagDissimilarity",
        "miles": "fewlabels.bags.whole.miles:MILES",
        "naive": "fewlabels.bags.concepts.naive:Naive",
        "rectangles": "fewlabels.bags.concepts.rectangles:Rectangles",
        "diverse-density": "fewlabels.bags.concepts.diverse_density:DiverseDensity",
        "em-dd": "fewlabels.bags.concepts.em_dd:EMDD",
        "relabelling-svm": "fewlabels.bags.concepts.relabelling_svm:RelabellingSVM",
        "witness-svm": "fewlabels.bags.concepts.witness_svm:WitnessSVM",
        "noisy-or": "fewlabels.bags.concepts.noisy_or:NoisyOr",
        "words": "fewlabels.bags.whole.words:BagOfWords",
        "citation-knn": "fewlabels.bags.whole.citation_knn:CitationKNN",
        "set-kernel": "fewlabels.bags.whole.set_kernel:SetKernel",
        "attention": "fewlabels.bags.whole.attention:Attention",
    },
)

BAG_EMBEDDINGS = Registry(
    "bag embedding",
    {
        "statistics": "fewlabels.bags.whole.statistics:StatisticsEmbedding",
        "dissimilarity": "fewlabels.bags.whole.dissimilarity:DissimilarityEmbedding",
        "miles": "fewlabels.bags.whole.miles:MILESEmbedding",
        "words": "fewlabels.bags.whole.words:WordHistogram",
    },
)
