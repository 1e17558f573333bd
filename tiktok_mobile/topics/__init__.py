"""Is this video on topic? Importing this package loads no model and no numerical library."""

from tiktok_mobile.topics.classifier import Classifier, ClassifierSettings, open_classifier, without_version
from tiktok_mobile.topics.topic import Topic, load_topic

__all__ = ["Classifier", "ClassifierSettings", "Topic", "load_topic", "open_classifier", "without_version"]
