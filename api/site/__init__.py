"""The claims as a static site that works offline."""

from collections.abc import Mapping
from itertools import groupby
from pathlib import Path

from treelemma.claim_page import ClaimPage, equations_of, justification
from treelemma.document.page import templates
from treelemma.document.typesetting import mathml
from treelemma.output_files import FileKind, make_folder, write_together
from treelemma.site.chart import chart_of, status_of
from treelemma.site.pictures import picture_of
from treelemma.spec.catalogue import topic_of, topic_setting
from treelemma.spec.origins import ORIGINS

SITE_PAGE = FileKind("a page of a site", '.*<meta name="generator" content="treelemma site">')


def claim_html(page: ClaimPage, pages: Mapping[str, ClaimPage], *, is_alone: bool = False) -> str:
    return (
        templates()
        .get_template("site/claim.html")
        .render(
            page=page,
            linked=() if is_alone else pages,
            topic=topic_of(page.claim),
            setting=topic_setting(page.claim),
            chart=chart_of(page.claim.id, pages),
            picture=page.claim.picture and picture_of(page.claim.picture),
            pages=pages,
            status_of=status_of,
            origins=ORIGINS,
            mathml=mathml,
            equations_of=equations_of,
            justification=justification,
        )
    )


def write_site(pages: Mapping[str, ClaimPage], folder: Path) -> None:
    """Replaces an earlier site in the folder, and no other file."""
    topics = {
        topic: list(group) for topic, group in groupby(pages.values(), key=lambda page: topic_of(page.claim))
    }
    topics = dict(sorted(topics.items(), key=lambda topic: topic[0] in ("Axioms", "Foundations")))
    files = {folder / "claims" / f"{id}.html": claim_html(page, pages) for id, page in pages.items()}
    files[folder / "index.html"] = (
        templates().get_template("site/index.html").render(topics=topics, pages=pages)
    )
    make_folder(folder / "claims")
    write_together(files, SITE_PAGE)
    for path in set(folder.glob("claims/*.html")) - files.keys():
        if path.is_file() and SITE_PAGE.describes(path):
            path.unlink()  # It would go on showing a verdict that nothing backs.
