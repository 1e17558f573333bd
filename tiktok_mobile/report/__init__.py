"""An experiment's result for the terminal, as JSON and as a page."""


def summarise(store):  # type: ignore[no-untyped-def]
    from tiktok_mobile.report.summary import analyse

    return analyse(store, None).report
