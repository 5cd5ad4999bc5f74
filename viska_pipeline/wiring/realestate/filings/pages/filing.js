// Review of one filing: a letter turns to a field, a digit takes a candidate, and the page follows.
"use strict";

(() => {
  const each = (selector, root = document) => [...root.querySelectorAll(selector)];
  const control = (field) => field.querySelector("input, select");
  const current = () => document.querySelector(".field.current");
  const same = (a, b) => a.toLowerCase() === b.toLowerCase();

  function bringIntoView(box) {
    const pane = document.querySelector(".sheets");
    const { top, bottom } = pane.getBoundingClientRect();
    const seen = Math.min(bottom, innerHeight) - top;
    if (box.top < top + 20 || box.bottom > top + seen - 20) pane.scrollTop += box.top - top - seen / 3;
  }

  // Plain text has no boxes, so its values are found by their letters.
  function findInText(values) {
    const node = document.querySelector("#wording")?.firstChild;
    return values.filter((value) => node && value).flatMap((value) => {
      const words = value.match(/[\p{L}\p{N}]+/gu) ?? [];
      const found = words.length && new RegExp(words.join("[^\\p{L}\\p{N}]+"), "iu").exec(node.data);
      if (!found) return [];
      const range = new Range();
      range.setStart(node, found.index);
      range.setEnd(node, found.index + found[0].length);
      return [range];
    });
  }

  function turnTo(field) {
    const { name, value } = control(field);
    each(".field").forEach((other) => other.classList.toggle("current", other === field));
    each(".offer", field).forEach((offer) => (offer.ariaPressed = same(offer.value, value)));
    for (const box of each(".sheet rect")) {
      box.classList.toggle("offered", box.dataset.field === name);
      box.classList.toggle("shown", box.dataset.field === name && same(box.dataset.value, value));
    }
    const ranges = findInText(value ? [value] : each(".offer", field).map((offer) => offer.value));
    CSS.highlights?.set("taken", new Highlight(...findInText(each(".field").map((f) => control(f).value))));
    CSS.highlights?.set("shown", new Highlight(...ranges));
    const mark = document.querySelector(".shown") ?? document.querySelector(".offered") ?? ranges[0];
    if (mark) bringIntoView(mark.getBoundingClientRect());
  }

  function take(offer) {
    const field = offer.closest(".field");
    control(field).value = offer.value;
    turnTo(field);
  }

  // The page is redrawn in place after a form's answer, so every listener is on the document.
  document.addEventListener("click", ({ target }) => {
    if (target.closest(".offer")) return take(target.closest(".offer"));
    if (!("turn" in target.dataset)) return;
    document.activeElement.blur();
    turnTo(target.closest(".field"));
    current().scrollIntoView({ block: "nearest" });
  });
  document.addEventListener("focusin", ({ target }) => {
    if (target.matches(".field :is(input, select)")) turnTo(target.closest(".field"));
  });
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || document.body.ariaBusy) return;
    const save = () => document.querySelector(".verdict .primary").click();
    if (key === "Enter" && !target.matches("a, button, input")) {
      event.preventDefault();
      return save();
    }
    if (target.matches("input, select") || !current()) return;
    const offer = /^[1-9]$/.test(key) && each(".offer", current())[key - 1];
    if (offer) take(offer);
    if (key === "e") {
      event.preventDefault();
      control(current()).focus();
      control(current()).select?.();
    }
  });

  const begin = () => current() || turnTo(document.querySelector("[data-first]") ?? document.querySelector(".field"));
  new MutationObserver(() => document.querySelector(".field") && begin()).observe(document.documentElement, { childList: true });
  begin();
})();
