// One press reads the open tab once, sends it once, and shows the answer. Nothing runs otherwise.
import { readResults, readSelection, showAnswer } from "./page.js";
import { readThread } from "./thread.js";

const TIMEOUT_MS = 15_000;
const NOTHING = "Nothing was sent: no post or search results are in view. Open some, or select text.";

chrome.action.onClicked.addListener((tab) => press(tab));
chrome.runtime.onMessage.addListener(({ choice }, { tab }) => void press(tab, choice));

async function press(tab, choice) {
  const { gateway, token } = await chrome.storage.local.get(["gateway", "token"]);
  if (!gateway || !token) return chrome.runtime.openOptionsPage();
  const inPage = async (func, ...args) =>
    (await chrome.scripting.executeScript({ target: { tabId: tab.id }, func, args }))[0].result;

  let answer;
  try {
    answer = await capture(inPage, (path, body) => send(gateway, token, path, body), choice);
    await inPage(showAnswer, answer);
  } catch {
    // The browser's own pages allow no script, so the button itself carries the news.
    answer ??= { ok: false, summary: "This page cannot be captured." };
  }
  await chrome.action.setBadgeText({ tabId: tab.id, text: answer.ok ? "" : "!" });
  await chrome.action.setTitle({ tabId: tab.id, title: answer.summary });
}

async function capture(inPage, post, choice) {
  const [selection, results] = [await inPage(readSelection), await inPage(readResults)];
  // Results come first, or a name left selected on a portal would be taken for a post.
  const answer = results && (await sendResults(post, results, choice));
  if (answer && !answer.no_index) return answer;
  if (selection) return post("/fb-capture", selection);
  const { thread, refusal } = (await inPage(readThread)) ?? {};
  return thread ? post("/fb-capture", thread) : { ok: false, summary: refusal ?? answer?.summary ?? NOTHING };
}

// One address can serve several sources, so the last choice is offered and never assumed.
async function sendResults(post, results, choice) {
  const key = `choice ${new URL(results.url).host}`;
  if (choice) await chrome.storage.local.set({ [key]: choice });
  const answer = await post("/portal-results", { ...results, choice });
  return { ...answer, chosen: (await chrome.storage.local.get(key))[key] };
}

async function send(gateway, token, path, body) {
  let response;
  try {
    response = await fetch(gateway + path, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
  } catch {
    return { ok: false, summary: `No answer from ${gateway}. Pressing again is safe.` };
  }
  const { ok, summary, reason, choices, no_index } = await response.json().catch(() => ({}));
  const said = summary ?? reason ?? `The gateway answered ${response.status}.`;
  return { ok: response.ok && ok === true, summary: said, choices, no_index };
}
