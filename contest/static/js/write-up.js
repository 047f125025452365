// Featuring a rationale without leaving the list, and moving through it by keyboard.
const items = [...document.querySelectorAll(".rationales > li")];
const count = document.getElementById("featured-count");
const keys = document.getElementById("keys");

async function toggle(form, button) {
  const response = await fetch(form.dataset.feature, {
    method: "PATCH",
    headers: { "Content-Type": "application/json", "X-CSRFToken": form.csrfmiddlewaretoken.value },
    body: JSON.stringify({ featured: button.value === "yes" }),
  });
  if (!response.ok) throw new Error(response.statusText);
  const { featured } = await response.json();
  if (featured === (button.value === "yes")) count.textContent = +count.textContent + (featured ? 1 : -1);
  button.value = featured ? "no" : "yes";
  button.setAttribute("aria-pressed", featured);
}

for (const form of document.querySelectorAll("[data-feature]")) {
  let hasFailed = false;
  form.addEventListener("submit", (event) => {
    if (hasFailed) return;
    event.preventDefault();
    // On any failure the plain form goes instead, and its answer says what is wrong.
    toggle(form, event.submitter).catch(() => {
      hasFailed = true;
      form.requestSubmit(event.submitter);
    });
  });
}

function move(from, step) {
  const next = from ? items[items.indexOf(from) + step] : items.find((item) => item.getBoundingClientRect().top >= 0);
  if (!next) return document.querySelector(`.pages [rel=${step > 0 ? "next" : "prev"}]`)?.click();
  next.focus({ preventScroll: true });
  next.scrollIntoView();
}

if (keys) {
  keys.hidden = false;
  document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
    const isTyping = target.matches("input:not([type=checkbox]), select, textarea");
    if (isTyping || ctrlKey || metaKey || altKey || !keys.querySelector(":checked")) return;
    const item = target.closest(".rationales > li");
    if (key === "j" || key === "k") move(item, key === "j" ? 1 : -1);
    if (key === "f") item?.querySelector("button")?.click();
    if (key === "e") item?.querySelector("form a").click();
  });
}
