// The function is copied into the page on its own, so it may use nothing outside itself.

/**
 * The thread in view as `{ thread }`, or why it cannot be read as `{ refusal }`. Null on a page
 * that shows no posts. Reads what is rendered; clicks nothing.
 */
export function readThread() {
  const SELECTORS = {
    dialog: '[role="dialog"]',
    modal: '[aria-modal="true"]',
    feed: '[role="feed"]',
    post: '[aria-posinset], [role="article"]',
    actions: '[aria-label^="Actions for this post"]',
    article: '[role="article"]',
    comment: '[aria-label^="Comment"], [aria-label^="Reply"]',
    commentLink: 'a[href*="comment_id="]',
    postText:
      '[data-ad-rendering-role="story_message"], [data-ad-preview="message"], [data-ad-comet-preview="message"]',
    author: '[data-ad-rendering-role="profile_name"]',
    text: 'div[dir="auto"]',
    covered: '[aria-hidden="true"], [inert]',
  };
  const PERMALINK = /\/posts\/|\/permalink|[?&](story_fbid|multi_permalinks)=/;
  const PHOTO = /[?&]set=(gm|pcb)\.\d/;
  // A joiner after an emoji is part of it.
  const ZERO_WIDTH = /[\u00ad\u034f\u200b\u200c\u200e\u200f\u2060\ufeff]|(?<![\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f])\u200d/gu;
  const UNCLEAR = {
    refusal: "Nothing was sent: the opened post cannot be told from the feed. Open it in a tab of its own, or select its text.",
  };

  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const outermost = (elements) =>
    elements.filter((each) => !elements.some((other) => other !== each && other.contains(each)));
  const shownHeight = (element) => {
    const box = element.getBoundingClientRect();
    return Math.min(box.bottom, innerHeight) - Math.max(box.top, 0);
  };

  const isDecoy = (element, style) => {
    if (style.display === "none" || style.visibility === "hidden" || style.opacity === "0") return true;
    if (!["absolute", "fixed"].includes(style.position)) return false;
    const [box, home] = [element, element.parentElement].map((each) => each.getBoundingClientRect());
    const isApart = box.right <= home.left || box.left >= home.right || box.bottom <= home.top || box.top >= home.bottom;
    return isApart || box.width <= 1 || box.height <= 1;
  };
  const wordsOf = (element) => {
    const style = getComputedStyle(element);
    if (isDecoy(element, style)) return "";
    const ownWords = (text) =>
      style.fontSize === "0px" ? "" : style.whiteSpaceCollapse === "collapse" ? text.replace(/[ \t\n]+/g, " ") : text;
    const words = [...element.childNodes]
      .map((node) => (node instanceof Text ? ownWords(node.data) : node instanceof Element ? wordsOf(node) : ""))
      .join("");
    return element.matches("br") || !/^(inline|contents)/.test(style.display) ? `\n${words}\n` : words;
  };
  const textOf = (element) => wordsOf(element).replace(ZERO_WIDTH, "").replace(/ *\n\s*/g, "\n").trim();

  // A comment's label is translated with the interface. The address of its time is not.
  const holds = (article, selector) =>
    all(article, selector).some((each) => each.closest(SELECTORS.article) === article);
  const comments = new Set(
    all(document, SELECTORS.article).filter(
      (each) =>
        each.matches(SELECTORS.comment) ||
        (holds(each, SELECTORS.commentLink) && !holds(each, `${SELECTORS.postText}, ${SELECTORS.actions}`)),
    ),
  );
  const commentOf = (element) => {
    const article = element?.closest(SELECTORS.article);
    return !article || comments.has(article) ? article : commentOf(article.parentElement);
  };
  const marksIn = (root, selector) => all(root, selector).filter((each) => !commentOf(each));
  const marks = `${SELECTORS.postText}, ${SELECTORS.author}, ${SELECTORS.actions}`;
  const postsIn = (root) => {
    const children = all(root, `${SELECTORS.feed} > *`).filter(
      (each) => each.querySelector(marks) && marksIn(each, SELECTORS.actions).length < 2,
    );
    return outermost([...new Set([...children, ...marksIn(root, SELECTORS.post)])]);
  };
  const isAboutPost = (dialog) =>
    dialog.querySelector(marks) || [...comments].some((each) => dialog.contains(each));

  // Chats and menus are dialogs too, but leave the feed in reach.
  const dialogs = all(document, SELECTORS.dialog).filter(
    (each) => shownHeight(each) > 0 && each.checkVisibility({ visibilityProperty: true }) && !each.closest(SELECTORS.covered),
  );
  const opened = dialogs.filter((each) => each.matches(SELECTORS.modal) || isAboutPost(each));
  const posts = postsIn(document);
  if (!posts.length && !opened.some(isAboutPost)) return null;

  let post;
  if (opened.length) {
    const [dialog, ...others] = outermost(opened);
    const inside = postsIn(dialog);
    const isPost = inside.length || isAboutPost(dialog) || all(dialog, "a[href]").some((link) => PERMALINK.test(link.href));
    if (others.length || !isPost || inside.length > 1 || marksIn(dialog, SELECTORS.actions).length > 1) return UNCLEAR;
    post = inside[0] ?? dialog;
  } else {
    const inView = posts.filter((each) => shownHeight(each) > 0);
    [post] = inView.sort((one, other) => shownHeight(other) - shownHeight(one));
    if (!post) return { refusal: "No post is in view. Open one, or select its text." };
    if (post.closest(SELECTORS.covered)) return UNCLEAR;
  }

  // Replies nest inside comments, and comments inside the post: each keeps only its own parts.
  const own = (root, selector) => all(root, selector).filter((each) => (commentOf(each) ?? post) === root);
  const read = (root) => {
    const marked = own(root, SELECTORS.postText);
    const blocks = outermost(marked.length ? marked : own(root, SELECTORS.text));
    const author = [...own(root, `${SELECTORS.author} a[href]`), ...own(root, "a[href]")].find(
      (link) =>
        textOf(link) && !blocks.some((block) => block.contains(link)) && !link.getAttribute("href").startsWith("#") &&
        !PERMALINK.test(link.href) && !PHOTO.test(link.href) && !/^\/groups\/[^/]+\/?$/.test(link.pathname),
    );
    return {
      author: author ? textOf(author) : "",
      profile_url: author?.href ?? "",
      text: blocks.map(textOf).filter(Boolean).join("\n"),
    };
  };

  const thread = outermost(opened)[0] ?? post;
  // A time link is "#" until it is hovered, and would then stand for the page's own address.
  const links = all(thread, "a[href]:not([href^='#'])")
    .filter((link) => !link.closest(`${SELECTORS.text}, ${SELECTORS.postText}`))
    .map((link) => link.href);
  const permalink = links.find((href) => PERMALINK.test(href));
  const photo = links.find((href) => PHOTO.test(href));
  // A post's own page can show other posts below it, and those do not have its address.
  const namesPost = PERMALINK.test(location.href) || PHOTO.test(location.href);
  const isPagesOwn = opened.length || post === posts[0];
  const isInFeed = !opened.length && posts.length > 1 && post.closest(SELECTORS.feed);
  if (namesPost && isPagesOwn && isInFeed && !permalink && !photo) return UNCLEAR;
  const address = isPagesOwn && !isInFeed ? location.href : undefined;
  const feed = location.origin + (location.pathname.match(/^\/groups\/[^/]+/)?.[0] ?? "/");
  return {
    thread: {
      capture_type: "post",
      url: permalink ?? (namesPost ? address : undefined) ?? photo ?? address ?? feed,
      post: read(post),
      comments: [...comments].filter((each) => thread.contains(each)).map(read),
    },
  };
}
