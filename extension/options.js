const form = document.querySelector("form");
const status = document.querySelector("[role=status]");

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  status.textContent = await save(new URL(form.gateway.value), form.token.value.trim());
});

const saved = await chrome.storage.local.get({ gateway: "", token: "" });
form.gateway.value ||= saved.gateway;
form.token.value ||= saved.token;

async function save(url, token) {
  const isLocal = ["127.0.0.1", "localhost"].includes(url.hostname);
  if (url.protocol !== "https:" && !isLocal) {
    return "Not saved: a gateway on another machine needs https, or the token travels in the clear.";
  }
  if (!(await chrome.permissions.request({ origins: [`${url.protocol}//${url.hostname}/*`] }))) {
    return "Not saved: the extension needs leave to reach that address.";
  }
  const gateway = url.origin + url.pathname.replace(/\/(fb-capture\/?)?$/, "");
  await chrome.storage.local.set({ gateway, token });
  try {
    const response = await fetch(`${gateway}/zip-county?zip=78701`, {
      headers: { Authorization: `Bearer ${token}` },
    });
    if (response.ok) return "Saved. The gateway accepts the token.";
    return response.status === 401
      ? "Saved, but the gateway refuses this token."
      : `Saved, but the gateway answered ${response.status}.`;
  } catch {
    return "Saved, but the gateway does not answer. Is viska up running?";
  }
}
