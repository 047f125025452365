// Keeps a form's unsaved edits while its tab stays open. The form's data-draft differs for each
// round and entrant, and a form or link with data-forget-drafts, such as Sign out, drops them all.
const STORE = "drafts";
const KEPT_MS = 60 * 60 * 1000;

// Where storage is blocked or full, forms simply go without drafts.
function edit(change) {
  try {
    const drafts = JSON.parse(sessionStorage.getItem(STORE)) ?? {};
    const result = change(drafts);
    sessionStorage.setItem(STORE, JSON.stringify(drafts));
    return result;
  } catch {
    return undefined;
  }
}

const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const nameOf = (field) => (isTick(field) ? `${field.name}=${field.value}` : field.name);
const valueOf = (field) => (isTick(field) ? field.checked : field.value);

function keepDraft(form) {
  const key = form.dataset.draft;
  const fields = [...form.querySelectorAll("input, textarea, select")].filter(
    (field) => field.name && !field.readOnly && !["hidden", "password", "file"].includes(field.type),
  );
  const isCastle = (field) => field.closest(".board");
  const served = new Map(fields.map((field) => [field, valueOf(field)]));
  // A form that comes back with an error or a question holds what was typed, not what is stored.
  const cameBack = form.querySelector(".notice:not([hidden])");

  function save() {
    edit((drafts) => {
      const earlier = cameBack ? (drafts[key]?.values ?? {}) : {};
      const edited = fields.filter((field) => valueOf(field) !== served.get(field) || nameOf(field) in earlier);
      // A plan is kept whole, so that it never mixes with one saved from another device.
      const kept = edited.some(isCastle) ? [...edited, ...fields.filter(isCastle)] : edited;
      const values = Object.fromEntries(kept.map((field) => [nameOf(field), valueOf(field)]));
      if (kept.length) drafts[key] = { values, at: Date.now() };
      else delete drafts[key];
    });
  }

  function fill(valueFor) {
    const differing = fields.filter((field) => (valueFor(field) ?? valueOf(field)) !== valueOf(field));
    for (const field of differing) field[isTick(field) ? "checked" : "value"] = valueFor(field);
    for (const field of differing) field.dispatchEvent(new Event("input", { bubbles: true }));
    return differing.length > 0;
  }

  const values = edit((drafts) => drafts[key]?.values) ?? {};
  if (fill((field) => values[nameOf(field)])) {
    const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const notice = make("p", { className: "notice", role: "status", textContent: "Your changes are back, but not sent yet. " });
    const discard = make("button", { type: "button", className: "link", textContent: "Discard them" });
    discard.addEventListener("click", () => {
      fill((field) => served.get(field));
      notice.remove();
    });
    notice.append(discard);
    form.prepend(notice);
  }
  form.addEventListener("input", save);
  form.addEventListener("submit", () => edit((drafts) => drafts[key] && (drafts[key].sent = true)));
}

export function keepDrafts() {
  // The page that follows a submission tells whether it was stored.
  const succeeded = document.querySelector("main > .notice.success");
  edit((drafts) => {
    for (const [key, draft] of Object.entries(drafts)) {
      if ((draft.sent && succeeded) || Date.now() - draft.at > KEPT_MS) delete drafts[key];
      draft.sent = false;
    }
  });
  document.querySelectorAll("form[data-draft]").forEach(keepDraft);
  const forget = () => edit((drafts) => Object.keys(drafts).forEach((key) => delete drafts[key]));
  addEventListener("submit", ({ target }) => target.matches("[data-forget-drafts]") && forget());
  addEventListener("click", ({ target }) => target.closest("a[data-forget-drafts]") && forget());
}
