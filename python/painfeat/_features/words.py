"""Bag-of-words with a fitted codebook: the set that a stored model has for `BagOfWords`."""

from .feature_set import SetDefinition, Settings, keyword_fields


@keyword_fields
class WordsSettings(Settings):
    segment_length: int
    step: int
    normalise: bool
    codebook: list[list[float]]


BAG_OF_WORDS = SetDefinition("bag_of_words", WordsSettings)
