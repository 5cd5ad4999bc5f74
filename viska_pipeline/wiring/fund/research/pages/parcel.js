// Opens the reader at the page that was asked for, with the quote in view on both sides.
"use strict";

function turnToQuote() {
  const quoted = document.querySelector(".quoted");
  const leaf = quoted ?? document.querySelector("[data-asked]");
  if (!leaf || performance.getEntriesByType("navigation")[0]?.type === "back_forward") return;
  leaf.scrollIntoView();
  for (const [pane, marks] of [[".sheets", "rect"], [".card", "mark"]]) {
    const holder = leaf.querySelector(pane);
    const boxes = [...holder.querySelectorAll(marks)].map((mark) => mark.getBoundingClientRect());
    if (!boxes.length) continue;
    const { top, left, width, height } = holder.getBoundingClientRect();
    const leftmost = Math.min(...boxes.map((box) => box.left));
    const across = Math.max(...boxes.map((box) => box.right)) > left + width ? leftmost - left - 8 : 0;
    holder.scrollBy(across, boxes[0].top - top - height / 3);
  }
}

turnToQuote();
// The browser goes to the address's fragment as late as the page's load.
addEventListener("load", () => requestAnimationFrame(turnToQuote));
