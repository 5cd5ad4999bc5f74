import re
from datetime import UTC, datetime
from email.message import EmailMessage
from email.parser import BytesParser
from email.policy import default

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viska_pipeline.core.faults import Refused
from viska_pipeline.demo.research_samples import READER, make_redirect
from viska_pipeline.fund.research.conformance import find_faults
from viska_pipeline.fund.research.substack.post import mint_post

STORED = datetime(2030, 1, 1, tzinfo=UTC)
CDN = "https://substackcdn.com/image/fetch/$s_!a!,w_{}/https%3A%2F%2Fmedia.example%2Fchart.png"
FIGURE = """<div class="captioned-image-container-static"><figure><table class="image-wrapper"><tr>
<td></td><td><a class="image-link" href="https://substack.com/redirect/1-2?j=e">
<img src="{}" width="550" height="366.9"></a></td></tr></table>
<figcaption class="image-caption">Rates by week</figcaption></figure></div>"""


def mint(content):
    return mint_post(content, STORED)


def html_of(mail):
    return BytesParser(policy=default).parsebytes(mail).get_content()


def forward(html):
    mail = EmailMessage()
    mail["From"], mail["To"] = "Pat <pat@home.example>", READER
    mail["Subject"], mail["Message-ID"] = "Fwd: Idle ships", "<fwd@mail.example>"
    mail.set_content(f"<div>To: first@home.example</div>{html}", subtype="html")
    return mail


def test_a_post_has_its_facts_and_none_of_the_chrome(post):
    parcel = mint(post(References="<post-77@substack.com>"))
    assert find_faults(parcel.to_bytes()) == []
    assert parcel.body.startswith("Freight rates fell")
    assert parcel.body.count("\n") == 1
    assert parcel.key.startswith("parcels/substack/tidewatch-2026-03-02-")
    assert parcel.fields["origin"] == "20260302090000.tidewatch@mg.substack.com"
    assert parcel.fields["resource"] == "https://tidewatch.substack.com/p/idle-ships"
    assert (parcel.meta["post_id"], parcel.truncated) == ("77", False)
    assert b"2030" not in parcel.to_bytes()


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2>Head</h2><ol><li>one</li><li>two</li></ol>", "## Head\n\n1. one\n2. two"),
        ("<blockquote><p>Said <em>so</em></p></blockquote>", "> Said *so*"),
        ("<p>a<strong>\xa0b<br></strong>c</p>", "a **b**  \nc"),
        (
            "<table><tr><td>A</td><td>B|C</td></tr><tr><td>1</td><td>2</td></tr></table>",
            "| A | B\\|C |\n| --- | --- |\n| 1 | 2 |",
        ),
        (
            '<p>Claim<span class="footnote-anchor-email">¹²</span></p><div class="footnote">'
            '<a class="footnote-number">12</a>'
            '<div class="footnote-content"><p>Proof</p></div></div>',
            "Claim[^12]\n\n[^12]: Proof",
        ),
        (
            '<div class="tweet static"><a href="https://substack.com/redirect/1"><div>'
            '<span class="tweet-author-name">Ann</span><span>@ann</span></div><div>Ships!</div></a>'
            '<div class="tweet-ufi">9 Likes</div></div>',
            "> **Ann** @ann\n>\n> Ships!",
        ),
        (
            f'<p><a href="{make_redirect("https://a.example/?utm_source=x")}">seen</a> '
            '<a href="https://substack.com/redirect/1?j=e">opaque</a> '
            '<a href="javascript:x()">unsafe</a></p>',
            "[seen](https://a.example/) opaque unsafe",
        ),
        (
            f"<p>Hi {READER}, see https://a.example/?token=abc.</p>",
            "Hi (the reader), see https://a.example/.",
        ),
        ("<p>&lt;script&gt; ![x](y) $HLCN a_b</p>", "\\<script> ![x]\\(y) $HLCN a_b"),
        (
            '<p>Kept</p><p class="button-wrapper"><a>Share</a></p><script>x</script><!-- note -->'
            '<p><a href="https://tidewatch.substack.com/subscribe">Subscribe now</a></p>'
            '<img src="https://t.example/p.gif" width="1px"><img src="http://a.example/plain.png">',
            "Kept",
        ),
    ],
)
def test_what_the_author_wrote_becomes_markdown(post, html, markdown):
    assert mint(post(html=html)).body == markdown + "\n"


def test_an_image_is_listed_once_with_its_caption(post):
    parcel = mint(post(html=FIGURE.format(CDN.format(1100)) + FIGURE.format(CDN.format(600))))
    assert parcel.body.startswith(f"![]({CDN.format(1100)})\n\nRates by week\n")
    assert parcel.body.count("![") == 1
    original = "https://media.example/chart.png"
    assert parcel.fields["media"] == [
        {"url": CDN.format(1100), "original": original, "caption": "Rates by week"}
    ]


def test_a_paywalled_preview_is_marked(post):
    parcel = mint(post(paywalled=True))
    assert parcel.truncated
    assert "Subscribe" not in parcel.body


@pytest.mark.parametrize("tag", ["post-comment-reaction", "receipt", "welcome"])
def test_only_the_tag_post_qualifies(post, tag):
    assert mint(post(X_Mailgun_Tag=tag)) == f"not a post: Substack tagged it {tag}"


def test_other_mail_is_skipped():
    assert mint(b"From: a@b.example\nSubject: Lunch\n\nNoon?") == "not from Substack"
    notice = b"From: no-reply@substack.com\nList-Id: <tidewatch.substack.com>\n\nYour card expired"
    assert "no post title" in mint(notice)


@pytest.mark.parametrize(
    "mangle",
    [
        str,
        lambda html: re.sub(
            r'class="([^"]*)"', lambda c: f'class="m_-12{c[1].replace(" ", " m_-12")}"', html
        ),
        lambda html: re.sub(r' class="[^"]*"', "", html),
    ],
    ids=["kept", "prefixed", "removed"],
)
def test_a_forward_gives_the_same_post(post, mangle):
    mail = post(html="<p>For first@home.example and pat@home.example: ships are idle.</p>")
    parcel = mint(forward(mangle(html_of(mail))).as_bytes())
    assert (parcel.parcel_id, parcel.key) == (mint(mail).parcel_id, mint(mail).key)
    assert parcel.body == "For (the reader) and (the reader): ships are idle.\n"
    assert parcel.fields["title"] == "Idle ships"


def test_a_post_forwarded_as_an_attachment_is_unwrapped(post):
    outer = forward("")
    outer.add_attachment(BytesParser(policy=default).parsebytes(post()))
    assert mint(outer.as_bytes()) == mint(post())


@pytest.mark.parametrize(("charset", "cte"), [("utf-8", "base64"), ("windows-1252", "8bit")])
def test_the_encoding_and_line_ends_change_nothing(post, charset, cte):
    original = post(html="<p>Café “quotes” cost €5</p>")
    mail = BytesParser(policy=default).parsebytes(original)
    mail.set_content(html_of(original), subtype="html", charset=charset, cte=cte)
    assert mint(mail.as_bytes().replace(b"\n", b"\r\n")) == mint(original)
    assert mint(original.replace(b"=\n", b"= \r")) == mint(original)
    assert mint(original.replace(b"\n", b"  \n")) == mint(original)


def test_a_plain_text_post_is_kept_without_its_links_to_the_reader(post):
    mail = BytesParser(policy=default).parsebytes(post())
    mail.set_content("Ships & 1 < 2.\n\nUnsubscribe https://substack.com/redirect/2/x\n")
    assert mint(mail.as_bytes()).body == "Ships & 1 < 2.\n"


def test_what_has_no_identity_or_title_is_refused(post):
    bare = b"List-Id: <t.substack.com>\nX-Mailgun-Tag: post\nMessage-ID: <1@x>\n%s\nWords"
    for content, reason in [
        (post(Message_ID=None), "identity: the message has no Message-ID"),
        (bare % b"Subject: Ships\n", "identity: the post has neither"),
        (bare % b"", "title: missing"),
        (b"name,zip\n", "not an email"),
        (post(html="<blockquote>" * 5000 + "deep"), "nested too deeply"),
        (post(html="<ol>" + "<li>An item" * 4001), "4,000 children"),
        (post(html="<br>" * 20_000), "20,000 elements"),
    ]:
        with pytest.raises(Refused, match=reason):
            mint(content)


PIECES = [
    *("<p>", "</p>", "<table><tr><td>", "</td><td>", "</table>", "<ul><li>", "<strong>", "<pre>"),
    *('<div class="footnote">', '<div class="tweet">', "</div>", "<br>", "&#0;", "]", "(", "\\"),
    *(
        READER,
        f'<a href="https://a.example/?e={READER}">',
        f'<img alt="{READER}" src="https://a.example/i">',
    ),
]


@settings(max_examples=60)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=20))
def test_any_body_conforms_and_never_names_the_reader(post, pieces):
    parcel = mint(post(html=f"<p>{'Ships are idle. ' * 4}</p>{''.join(pieces)}"))
    assert find_faults(parcel.to_bytes()) == []
    assert READER.encode() not in parcel.to_bytes()


def test_every_address_of_a_forwarding_chain_is_removed(post):
    hops = b"Delivered-To: last@fund.example\nDelivered-To: first@fund.example\n"
    parcel = mint(hops + post(html=f"<p>{'Ships are idle. ' * 4} For first@fund.example</p>"))
    assert b"fund.example" not in parcel.to_bytes()


def test_one_damaged_byte_spoils_no_other_character(post):
    whole = post(html=f"<p>{'Ships are idle. ' * 4}</p>\n<p>Café</p>\n<p>€</p>")
    assert mint(whole.replace(b"=E2=82=AC", b"=E2=82")).body.endswith("Café\n\n\ufffd\n")
