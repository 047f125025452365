// Readers cannot see a round's jobs, so they wait on the story itself.
import { reload } from "./reload.js";

const box = document.querySelector("[data-story]");
while (box) {
  await new Promise((resume) => setTimeout(resume, 1000));
  const response = await fetch(box.dataset.story).catch(() => null);
  if (response?.status === 202) box.querySelector("progress").value = (await response.json()).progress;
  else if (response && response.status < 500) {
    reload();
    break;
  }
}
