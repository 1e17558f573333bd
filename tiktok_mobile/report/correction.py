"""Shares and effects corrected for the classifier's errors, as measured against raters."""

import numpy as np

from tiktok_mobile.analysis.agreement import confusion, feed_weights, majority, strata
from tiktok_mobile.analysis.inference import Floats, rogan_gladen
from tiktok_mobile.report.evidence import Evidence
from tiktok_mobile.report.result import ClassifierError, Report

MIN_RATED = 10
"""Rated videos of each label. With fewer, a correction would add more error than it removes."""

DRAWS = 10_000


def correct(report: Report, evidence: Evidence) -> None:
    """Add corrected figures beside the measured ones, if there are ratings enough. Verdicts stay."""
    truth, feeds = majority(evidence.ratings), evidence.experiment.feeds
    if not truth or not (weights := feed_weights(feeds, truth)):
        return
    labels = {it.item.video.id: evidence.mark(it) for feed in feeds for it in feed.shown if it.item}
    rated = [sum(labels[video] is label for video in weights) for label in (True, False)]
    table = confusion(truth, labels, weights)
    recall, false_rate = table.recall, table.false_positive_rate
    if min(rated) < MIN_RATED or recall is None or false_rate is None:
        return
    report.classifier_error = ClassifierError(sum(rated), recall, false_rate)
    if recall <= false_rate:
        return
    for role in report.roles:
        if role.share is not None:
            role.corrected_share = float(rogan_gladen(role.share, recall, false_rate))

    random = np.random.default_rng(0)
    samples = ({video: truth[video] for video in stratum if video in truth} for stratum in strata(feeds))
    tp, fn, fp, tn = np.sum([_draw(confusion(it, labels, weights), len(it), random) for it in samples], 0)
    for contrast in report.contrasts:
        if contrast.effect is not None:
            contrast.corrected_effect = float(np.clip(contrast.effect / (recall - false_rate), -1, 1))
            if test := contrast.account_level:
                measured = contrast.effect + test.se * random.standard_t(test.df, DRAWS)
                effects = measured / (tp / (tp + fn) - fp / (fp + tn))
                low, high = np.quantile(effects, (0.025, 0.975)).clip(-1, 1).tolist()
                contrast.corrected_interval = low, high


def _draw(table: tuple[float, ...], rated: int, random: np.random.Generator) -> Floats:
    """Tables that one stratum may truly have, from Jeffreys' posterior: no error seen is not no error."""
    tp, fn, fp, tn = table
    if not (total := sum(table)):
        return np.zeros((4, DRAWS))
    possible = np.array([tp + fp, fn + tn] * 2) > 0
    drawn = random.gamma(np.multiply(table, rated / total) + possible / 2, size=(DRAWS, 4)).T
    return np.asarray(total * drawn / drawn.sum(0))
