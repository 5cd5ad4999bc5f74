// A key decides only the card that the operator has moved to, so none lands on one unseen.
"use strict";

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.body.ariaBusy) return;
  const here = document.activeElement.closest("[data-reply], .gone");
  const places = [...document.querySelectorAll("[data-reply], .gone")];
  const isCard = (each) => each.matches("[data-reply]");
  const at = places.indexOf(here);
  if (event.key === "j") places.slice(at + 1).find(isCard)?.focus();
  else if (event.key === "k") places.slice(0, Math.max(at, 0)).findLast(isCard)?.focus();
  else if (!event.repeat) here?.querySelector(`[data-choice="${CSS.escape(event.key)}"]`)?.click();
});
