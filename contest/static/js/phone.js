// Follows the class. Pages are fetched and swapped in, so that a lost connection loses nothing.
import { watchBoard } from "./board.js";
import { keepDrafts } from "./drafts.js";
import { countDownFrom, dataOf, parse, request } from "./live.js";

// Each wait is random, so that a hall's phones neither poll nor fetch at the same instant.
const POLL_MS = [1500, 3000];
const WAKE_MS = [0, 500];

const state = () => document.querySelector("[data-poll]").dataset;
let unsent = null;
let busy = false;
let timer;

function say(text) {
  const notice = document.querySelector("[data-connection]");
  notice.hidden = !text;
  if (notice.textContent !== text) notice.textContent = text;
}

function show({ text }) {
  const main = parse(text).querySelector("main");
  // Shut out, or the contest has gone. The server's own page says which.
  if (!main?.querySelector("[data-poll]")) return location.assign(state().page);
  document.querySelector("main").replaceWith(main);
  main.querySelectorAll(".board").forEach(watchBoard);
  keepDrafts();
  countDownFrom(state().seconds);
  main.tabIndex = -1;
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function step() {
  const sending = unsent;
  if (sending) {
    // Sending a form twice stores it once, so it is safe to try until there is an answer.
    const answer = await request(sending.address, { method: "POST", body: sending.body });
    if (unsent === sending) unsent = null;
    if (answer.ok) return show(answer);
    return sending.form.submit(); // The browser shows the refusal, and Back has the form.
  }
  const answer = await request(state().poll);
  const pulse = answer.ok ? JSON.parse(answer.text) : {};
  if (pulse.version === state().version) return countDownFrom(pulse.seconds_left);
  const page = await request(state().page);
  if (!unsent) show(page);
}

async function follow() {
  if (busy) return;
  busy = true;
  let failed = false;
  try {
    if (unsent || !document.hidden) await step();
    say(unsent ? "Sending…" : "");
  } catch {
    failed = true;
    say(unsent ? "Not sent yet: there is no connection. Keep this page open, and it will try again." : "No connection. Trying again…");
  }
  busy = false;
  followIn(unsent && !failed ? [0, 0] : POLL_MS);
}

function followIn([least, most]) {
  clearTimeout(timer);
  timer = setTimeout(follow, least + Math.random() * (most - least));
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  const address = form.getAttribute("action") ?? "";
  if (!address.startsWith(state().page)) return;
  event.preventDefault();
  unsent = { form, address, body: dataOf(form, event.submitter) };
  say("Sending…");
  follow();
}, true);

document.addEventListener("visibilitychange", () => followIn(WAKE_MS));
addEventListener("online", () => followIn(WAKE_MS));
addEventListener("pageshow", ({ persisted }) => followIn(persisted ? WAKE_MS : POLL_MS));
countDownFrom(state().seconds);
followIn(POLL_MS);
