import pytest

from treelemma.claims import (
    REAL,
    Abs,
    Exists,
    Integral,
    Rational,
    Sum,
    ceiling,
    exp,
    floor,
    naturals,
    reals,
    sqrt,
    variable,
)
from treelemma.document import (
    Blocks,
    Card,
    Document,
    Facts,
    Formula,
    Graph,
    Items,
    Listing,
    Note,
    Paragraph,
    Section,
    TextTable,
    Vertex,
    badge,
    cite,
    code,
)
from treelemma.document.abbreviations import Abbreviations
from treelemma.document.page import notebook_output
from treelemma.document.page import page as page_of
from treelemma.document.plots import inline_svg
from treelemma.document.terminal import as_text, renderable
from treelemma.spec.catalogue import catalogue
from treelemma.spec.language import substituted
from treelemma.spec.language.dependencies import steps_in
from treelemma.spec.language.notation import Notation

(x,), (k,) = reals("x"), naturals("k")


def test_text_stays_text_and_the_drawing_is_repeatable():
    def draw(axes):
        axes.bar([r"$\oops$ <b>", "身長"], [1, 2])

    svg = inline_svg(draw, description='a "plot"', size=(5, 3))
    assert svg.startswith('<svg role="img" aria-label="a &#34;plot&#34;"')
    assert r">$\oops$ &lt;b&gt;<" in svg
    assert "身長" in svg
    assert svg == inline_svg(draw, description='a "plot"', size=(5, 3))


def written(tmp_path, document):
    (tmp_path / "page.html").write_text(page_of(document), encoding="utf-8")
    return tmp_path / "page.html"


NASTY = "<img src=x onerror=alert(1)>[red]{{7*7}}"


def test_every_block_keeps_text_as_text_in_every_medium(tmp_path, page):
    texts = [f"{number}{NASTY}" for number in range(12)]
    body = [
        Section(
            texts[4], [Paragraph(code(texts[5])), Listing(texts[6]), TextTable([texts[7]], [[texts[8]]])]
        ),
        Card(cite(texts[9]), [Items([texts[10]]), Note(badge(texts[11], "bad"))]),
        Graph([NASTY], lambda _: Vertex([], "good", NASTY, NASTY)),
    ]
    document = Document(
        title=texts[0], answer=texts[1], about=[("of", texts[2]), ("in", texts[3])], body=body
    )
    page.goto(written(tmp_path, document).as_uri())
    assert page.locator("img").count() == 0
    assert "<img" not in notebook_output(document)
    for shown in page.inner_text("body"), as_text(renderable(document)):
        assert [text for text in texts if text not in shown] == []


def test_a_page_defines_its_terms_and_states_the_claims_that_it_cites(tmp_path, page):
    page.goto(
        written(tmp_path, Document(title="A", answer=["The OOB score, by ", cite("log-flattens")])).as_uri()
    )
    assert page.locator(".terms dt").all_inner_texts()[:2] == ["fallacy", "out of bag"]
    page.click(".answer a")
    assert page.inner_text(":target + dd").startswith("A fallacy, which wrongly says")


def test_a_terminal_never_breaks_a_listing():
    line = "x = [" + "1, " * 200 + "]"
    assert line in as_text(renderable(Document(title="A", answer="B", body=[Card("C", [Listing(line)])])))


def test_a_notebooks_style_stays_inside_its_report(page):
    page.set_content(f"<h1>Mine</h1>{notebook_output(Document(title='A', answer='B'))}")
    sizes = page.locator("h1").evaluate_all("all => all.map(each => getComputedStyle(each).fontSize)")
    assert sizes[0] == "32px" != sizes[1]


def test_awkward_formulas_wrap_and_lose_nothing(tmp_path, layout_faults, page):
    long = sum((x + number) ** number for number in range(1, 30))
    terms = [
        long / (long + 1) / sqrt(long) > Rational(10**200, 3),
        Sum(Abs(long), (k, 0, floor(long))) ** 2 >= 2 ** ceiling(long),
        variable("a_" + "name" * 40, REAL) ** 2 >= Integral(long, (x, 0, 1)),
    ]
    body = [Facts([("then", Blocks([Formula(each, Notation(each))])) for each in terms])]
    assert layout_faults(written(tmp_path, Document(title="A", answer="B", body=body))) == []
    for term, shown in zip(terms, page.locator(".formula").all_text_contents(), strict=True):
        assert sorted(filter(str.isdigit, shown)) == sorted(filter(str.isdigit, str(term)))


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (f"<div class='formula'><math><mtext>{'x' * 70}</mtext></math></div>", "screen 390: math"),
        (f"<pre style='white-space: pre; overflow-x: auto'>{'x' * 100}</pre>", "print 718: PRE"),
        ("<figure><svg viewBox='0 0 4000 90'><text y='50'>tiny</text></svg></figure>", "too small"),
    ],
)
def test_the_check_of_layout_can_fail(tmp_path, layout_faults, content, fault):
    path = written(tmp_path, Document(title="A", answer="B"))
    path.write_text(path.read_text(encoding="utf-8").replace("</header>", content), encoding="utf-8")
    assert any(fault in each for each in layout_faults(path))


def test_a_letter_stands_for_a_long_repeat_but_not_where_its_variable_is_bound():
    long, A = exp(x + 1) * exp(x + 2) * exp(x + 3) * exp(x + 4), variable("A", REAL)
    formulas = [long > A, long < 2 * A, Exists(long < 1, x)]
    letters = Abbreviations([x, A], formulas)
    ((letter, meaning),) = letters.name_repeats(formulas)
    assert (letter.name, meaning is long) == ("B", True)
    assert [str(letters.applied(each)) for each in formulas] == ["B > A", "B < 2*A", str(formulas[2])]


def test_putting_the_letters_back_gives_each_formula_of_the_catalogue():
    used = 0
    for claim in catalogue().values():
        steps = [step.formula for step in steps_in(claim.proof) if step.formula is not None]
        formulas = [*claim.given, claim.then, *steps]
        letters = Abbreviations(claim.variables, formulas)
        meanings = dict(letters.name_repeats(formulas))
        used += len(meanings)
        for formula in formulas:
            restored = letters.applied(formula)
            while restored.free & meanings.keys():
                restored = substituted(restored, meanings)
            assert restored is formula, claim.id
    assert used > 20
