// Gradio runs this once, with `element`, `upload`, and the functions of page.py as `server`.
// Each tab numbers its requests and shows only the answer to the last, so nothing stale can pass for new.

const root = element.querySelector("#demo");
const byId = (id) => root.querySelector(`#${id}`);
const all = (selector) => [...root.querySelectorAll(selector)];
const { root: address, api_prefix: prefix } = window.gradio_config;
const message = (id) => byId(id).innerHTML;

function onClick(selector, handle) {
  root.addEventListener("click", (event) => {
    const target = event.target.closest(selector);
    if (target) handle(target);
  });
}

// The frame of the page

byId("address").textContent = address;

function speak(language) {
  root.lang = language;
  for (const button of all(".languages button")) button.ariaPressed = button.value === language;
  for (const option of all("option[data-en]")) option.text = option.dataset[language];
}

speak(/^(zh|yue)\b/i.test(navigator.language) ? "zh" : "en");
onClick(".languages button", (button) => speak(button.value));

onClick("[role=tab]", (chosen) => {
  for (const tab of all("[role=tab]")) {
    tab.ariaSelected = tab === chosen;
    byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
});

// One review

const review = byId("review");
const verdicts = byId("verdicts");
let lastReview = 0;

async function classify() {
  const [request, text] = [++lastReview, review.value];
  verdicts.ariaBusy = true;
  const html = await server.classify(text).catch(() => null);
  if (request !== lastReview) return;
  verdicts.innerHTML = html ?? message("offline");
  verdicts.ariaBusy = false;
  verdicts.classList.toggle("stale", review.value !== text);
  verdicts.firstElementChild.scrollIntoView({ block: "nearest" });
}

byId("review-form").addEventListener("submit", (event) => {
  event.preventDefault();
  classify();
});
review.addEventListener("input", () => verdicts.classList.add("stale"));
review.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey || event.shiftKey)) return;
  event.preventDefault();
  classify();
});
onClick(".example", (example) => {
  review.value = example.textContent;
  classify();
});

// A file

const [fileInput, preview, progress, report] = ["file", "preview", "progress", "report"].map(byId);
let lastRun = 0;
let file = null; // its `path` on the server, as a promise, and what was `chosen` in its pickers

function showProgress(stage, share = null) {
  progress.hidden = false;
  for (const line of all("[data-stage]")) line.hidden = line.dataset.stage !== stage;
  progress.querySelector("b").textContent = share === null ? "" : `${Math.floor(100 * share)}%`;
  progress.querySelector("progress").value = share ?? 0;
}

function showPreview(html) {
  const focused = preview.contains(document.activeElement) && document.activeElement.id;
  preview.innerHTML = html;
  speak(root.lang);
  if (focused) byId(focused)?.focus();
}

function showReport(html) {
  progress.hidden = true;
  report.innerHTML = html;
  report.querySelector(".refusal")?.scrollIntoView({ block: "nearest" });
  for (const frame of report.querySelectorAll("iframe")) {
    frame.addEventListener("load", () => {
      const body = frame.contentDocument.body;
      const fit = () => (frame.style.height = `${Math.ceil(body.getBoundingClientRect().height)}px`);
      new ResizeObserver(fit).observe(body);
    });
  }
}

function setFile(chosen) {
  ++lastRun;
  file = null;
  byId("drop-zone").hidden = Boolean(chosen);
  byId("chosen-file").hidden = !chosen;
  byId("file-name").textContent = chosen?.name ?? "";
  showPreview("");
  showReport("");
  if (!chosen) return;
  if (chosen.size > root.dataset.maxBytes) return showReport(message("too-big"));
  file = { path: upload(chosen).then((uploaded) => uploaded.path), chosen: {} };
  run();
}

async function run() {
  const request = ++lastRun;
  const isCurrent = () => request === lastRun;
  const { path, chosen } = file;
  showReport("");
  showProgress(preview.innerHTML ? "working" : "uploading");
  let result;
  try {
    const joined = await server.join_queue({ path: await path, chosen, model: byId("model").value });
    result = joined.result ?? (await follow(joined.key, isCurrent));
  } catch {
    result = message("offline");
  }
  if (isCurrent()) showReport(result);
}

async function follow(key, isCurrent) {
  let previewed = false;
  try {
    for (let news = await server.news(key); isCurrent(); news = await server.news(key)) {
      if (news.preview && !previewed) {
        previewed = true;
        showPreview(news.preview);
        progress.scrollIntoView({ block: "nearest" });
      }
      if (news.result) return news.result;
      showProgress(news.progress === null ? "waiting" : "working", news.progress);
    }
  } finally {
    server.leave_queue(key);
  }
}

async function download(path) {
  const request = lastRun;
  const url = `${address}${prefix}/file=${encodeURIComponent(path)}`;
  const response = await fetch(url, { cache: "no-store" }).catch(() => null);
  if (!response?.ok) return request === lastRun && showReport(message(response ? "expired" : "offline"));
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: path.split(/[\\/]/).pop() }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

onClick(".choose-file", () => fileInput.click());
onClick("#clear-file", () => setFile(null));
onClick("[data-download]", (button) => download(button.dataset.download));
fileInput.addEventListener("change", () => {
  setFile(fileInput.files[0]);
  fileInput.value = ""; // so that the same file can be chosen again
});
byId("file-panel").addEventListener("dragover", (event) => event.preventDefault());
byId("file-panel").addEventListener("drop", (event) => {
  event.preventDefault();
  if (event.dataTransfer.files.length) setFile(event.dataTransfer.files[0]);
});
byId("model").addEventListener("change", () => file && run());
preview.addEventListener("change", ({ target: { id, value } }) => {
  // Another sheet or encoding has other columns.
  if (id === "sheet" || id === "encoding") file.chosen = {};
  if (value) file.chosen[id] = value;
  else delete file.chosen[id];
  run();
});
