// Each function is copied into the page on its own, so none may use anything outside itself.

export function readSelection() {
  const text = getSelection().toString().trim();
  return text ? { capture_type: "selection", url: location.href, post: { text }, comments: [] } : null;
}

/** A clerk's search results as they are drawn, or null. The gateway judges what they hold. */
export function readResults() {
  const CLERKS_WORDS = /grantor|grantee|instrument|doc(ument)?\b|\bca[us]{1,2}e\b|legal|filed|recorded/i;
  const shown = (elements) => [...elements].filter((each) => each.checkVisibility());
  const all = (root, selector) => shown(root.querySelectorAll(selector));
  const textOf = (element) => element.innerText.trim().slice(0, 4000);

  // Tyler lists cards: a heading of number, type and perhaps date, then labelled columns.
  const cards = all(document, "li.ss-search-row");
  const entries = cards.map((card) => ({
    heading: all(card, "h1").map(textOf).join(" "),
    columns: all(card, ".searchResultFourColumn").map((column) => all(column, "li").map(textOf)),
  }));

  // A search form is often laid out as a table, with the same words as its labels.
  const isForm = (row) => row.querySelector("select, textarea, input:not([type]), input:is([type=text], [type=date])");
  const rowsOf = (table) => shown(table.rows).filter((row) => !row.parentElement.matches("tfoot") && !isForm(row));
  const grids = cards.length ? [] : all(document, "table");
  const tables = grids.map((table) => rowsOf(table).map((row) => shown(row.cells).map(textOf)));
  if (!cards.length && !tables.flat(2).some((cell) => CLERKS_WORDS.test(cell))) return null;

  const counts = document.body.innerText.split("\n").filter((line) => /\b(results?|records?|documents)\b/i.test(line));
  return { url: location.href, entries, tables, notice: counts.join("\n").slice(0, 20_000) };
}

/** With `choices`, it asks which source the page is, and hands the choice to the background. */
export function showAnswer({ ok, summary, choices, chosen }) {
  document.getElementById("viska-answer")?.remove();
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const toast = make("div", { id: "viska-answer", role: ok ? "status" : "alert", textContent: summary });
  toast.style.cssText = `position: fixed; z-index: 2147483647; top: 16px; right: 16px;
    max-width: 360px; padding: 12px 16px; border-radius: 8px; color: white; text-shadow: none;
    font: 14px/1.4 system-ui, sans-serif; background: ${ok ? "#166534" : choices ? "#1e3a5f" : "#b91c1c"}`;
  document.body.append(toast);
  if (!choices) {
    toast.style.cursor = "pointer";
    toast.onclick = () => toast.remove();
    // A failure stays until it is dismissed.
    if (ok) setTimeout(() => toast.remove(), 10_000);
    return;
  }
  const list = make("select", { required: true, ariaLabel: "Source" });
  list.append(new Option("Choose…", ""), ...choices.map((each) => new Option(each, each, false, each === chosen)));
  const form = make("form", {
    onsubmit: (event) => {
      event.preventDefault();
      event.stopPropagation();
      toast.remove();
      chrome.runtime.sendMessage({ choice: list.value });
    },
  });
  const cancel = make("button", { type: "button", textContent: "Cancel", onclick: () => toast.remove() });
  form.append(list, make("button", { textContent: "Send" }), cancel);
  form.style.cssText = "display: flex; flex-wrap: wrap; gap: 6px; margin: 8px 0 0";
  for (const control of form.children) control.style.cssText = "all: revert; font: inherit; padding: 4px 8px";
  toast.append(form);
  list.focus();
}
