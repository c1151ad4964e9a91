from treelemma.document.plots import inline_svg


def test_text_stays_text_and_the_drawing_is_repeatable():
    def draw(axes):
        axes.bar([r"$\oops$ <b>", "身長"], [1, 2])

    svg = inline_svg(draw, description='a "plot"')
    assert svg.startswith('<svg role="img" aria-label="a &#34;plot&#34;"')
    assert r">$\oops$ &lt;b&gt;<" in svg
    assert "身長" in svg
    assert svg == inline_svg(draw, description='a "plot"')
