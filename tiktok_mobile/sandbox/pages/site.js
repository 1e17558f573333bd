// The sandbox's page. It does one job at a time, and shows a job's outcome last, so a seed fixes what it sends.
const scope = JSON.parse(document.getElementById("__UNIVERSAL_DATA_FOR_REHYDRATION__").textContent).__DEFAULT_SCOPE__;
const context = scope["webapp.app-context"];
const main = document.querySelector("main");

const PREFETCH_AT = 2;
const TRIES = 3;
const CHALLENGED = 10;

const unsent = [];
const followed = new Set();
let reel = null; // {list, from, load, waiting, position, playing}
let jobs = Promise.resolve();

function add(parent, tag, attributes = {}, text = "", onClick = null) {
  const element = parent.appendChild(document.createElement(tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  if (onClick) element.onclick = (event) => (event.preventDefault(), onClick());
  return element;
}

function later(job) {
  jobs = jobs.then(job).catch(console.error);
}

// A job that needs the time. The page's own timers don't follow a virtual clock, so it asks the platform.
function timed(job) {
  const now = Date.now();
  later(async () => job(context.virtual ? await (await fetch("/sandbox/clock")).json() : now));
}

async function send(path, query = {}, body = null) {
  const address = `${path}?${new URLSearchParams({ ...query, odinId: context.odinId, region: context.region })}`;
  const response = await fetch(address, { method: path.includes("item_list") ? "GET" : "POST", body });
  const answer = response.ok ? await response.json() : { status_code: response.status };
  if (answer.status_code === CHALLENGED) dialog("Verify to continue").id = "captcha-verify-container";
  return answer.status_code ? null : answer;
}

function log(event, item, now, params = {}) {
  params = JSON.stringify({ group_id: item.id, author_id: item.author?.id, enter_from: reel.from, ...params });
  if (!item.liveRoomInfo) unsent.push({ event, params, local_time_ms: now });
}

async function flush() {
  if (unsent.length) await send("/v1/list", {}, JSON.stringify([{ events: unsent.splice(0) }]));
}

function dialog(text) {
  const box = add(document.body, "aside", { role: "dialog" }, text);
  add(box, "button", { "data-e2e": "modal-close-inner-button" }, "Close", () => box.remove());
  return box;
}

function cookieBanner() {
  const host = add(document.body, "tiktok-cookie-banner");
  const buttons = add(host.attachShadow({ mode: "open" }), "div", { class: "button-wrapper" });
  for (const choice of ["Decline", "Allow"]) {
    add(buttons, "button", {}, choice, () => ((localStorage.cookies = choice), host.remove()));
  }
}

// Cards

function likeButton(parent, item) {
  const button = add(parent, "button", { "aria-pressed": Boolean(item.digged) }, "", () =>
    later(async () => {
      await flush();
      if (await send("/api/commit/item/digg/", { aweme_id: item.id, type: +!item.digged })) item.digged ^= true;
      button.setAttribute("aria-pressed", Boolean(item.digged));
    }),
  );
  add(button, "span", { "data-e2e": "like-icon" }, "Like");
}

// As on the real site, no attribute of the feed's button says which way it stands.
function followButton(parent, author, name) {
  if (author.relation) followed.add(author.id);
  const words = () => (followed.has(author.id) ? "Following" : "Follow");
  const button = add(parent, "button", { "data-e2e": name }, words(), () =>
    later(async () => {
      const on = !followed.has(author.id);
      await flush();
      if (await send("/api/commit/follow/user/", { user_id: author.id, type: +on })) {
        followed[on ? "add" : "delete"](author.id);
      }
      button.textContent = words();
    }),
  );
}

function openMenu(card, item) {
  const entry = add(card, "button", { "data-e2e": "more-menu-popover_not-interested" }, "Not interested", () =>
    timed(async (now) => {
      await flush();
      await send("/api/dislike/item/", { item_id: item.id });
      if (item.sandbox.leavesIfRejected) await advance(now);
      entry.remove();
    }),
  );
}

function fill(card, item) {
  if (item.liveRoomInfo) return add(card, "a", { href: "/@someone/live" }, "Watch LIVE");
  if (!item.imagePost) add(card, "div", { id: `xgwrapper-0-${item.id}` });
  add(card, "a", { href: `/@${item.author.uniqueId}` }, item.author.nickname);
  add(card, "p", { "data-e2e": "video-desc" }, item.desc.slice(0, 150));
  if (item.isAd) add(card, "p", { "data-e2e": "ad-tag" }, "Sponsored");
  likeButton(card, item);
  followButton(card, item.author, "feed-follow");
  add(card, "button", { "data-e2e": "more-menu-icon" }, "More", () => openMenu(card, item));
  if (item.sandbox.opensDialog) dialog("Get the app");
}

// Reels: For You, the player over search results, and a single video

async function refill(from) {
  await flush();
  for (let tries = 0; tries < TRIES && from.waiting.length <= PREFETCH_AT; tries++) {
    from.waiting.push(...(await from.load(from.position + from.waiting.length)));
  }
}

function stop(now) {
  if (reel?.playing) log("play_time", reel.playing.item, now, { duration: now - reel.playing.since });
}

async function advance(now) {
  if (!reel) return;
  if (!reel.waiting.length) await refill(reel);
  const item = reel.waiting.shift();
  if (!item) return;
  stop(now);
  reel.playing = { item, since: now };
  log("video_play", item, now);
  const card = add(reel.list, "article", { "data-e2e": "recommend-list-item-container" });
  card.dataset.scrollIndex = reel.position++;
  fill(card, item);
  if (reel.list.children.length > 2) reel.list.firstChild.remove();
  if (reel.list === main) card.scrollIntoView();
  else card.previousSibling?.remove();
  if (reel.waiting.length <= PREFETCH_AT) later(refill.bind(null, reel));
}

function play(list, from, waiting, load) {
  reel = { list, from, load, waiting, position: 0, playing: null };
  timed(advance);
}

async function leave(now) {
  stop(now);
  await flush();
  if (reel && reel.list !== main) reel.list.remove();
  reel = null;
}

async function search(keyword) {
  const load = async (cursor) => (await send("/api/search/item/full/", { keyword, cursor }))?.item_list ?? [];
  const found = await load(0);
  found.forEach((item, index) => {
    const tile = add(main, "p", { "data-e2e": "search_video-item" });
    add(tile, "a", { href: `/@${item.author.uniqueId}/video/${item.id}` }, item.desc.slice(0, 40) || "Video", () =>
      play(add(document.body, "div", { class: "DivBrowserModeContainer" }), "search_result", found.slice(index), load),
    );
  });
}

function start() {
  if (!localStorage.cookies) cookieBanner();
  if (!context) return add(main, "button", { "data-e2e": "top-login-button" }, "Log in");
  const { "webapp.updated-items": first, "webapp.video-detail": video, "webapp.user-detail": creator } = scope;
  const forYou = async () => (await send("/api/recommend/item_list/"))?.itemList ?? [];
  if (first) play(main, "homepage_hot", first, forYou);
  else if (video) play(main, "video_detail", [video], () => []);
  else if (creator) followButton(main, creator.author, "follow-button");
  else later(() => search(new URLSearchParams(location.search).get("q")));

  document.querySelector("nav a").onclick = (event) => {
    event.preventDefault();
    timed(async (now) => (await leave(now), main.replaceChildren("Your profile")));
  };
  document.onkeydown = (event) => {
    if (event.key === "ArrowDown" && !document.querySelector("aside")) timed(advance);
    if (event.key === "Escape" && reel?.list !== main) timed(leave);
  };
}

start();
