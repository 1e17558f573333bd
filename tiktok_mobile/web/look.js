// Reads the page, and changes nothing. Given the card `before`, it waits up to `waitMs` for another to show.
// JSON goes in and out as text, which costs Playwright less than objects do.
async (question) => {
  const [profile, before, waitMs] = JSON.parse(question);
  const CAPTION_START = 20; // the page cuts a long one, and may do so late
  const IN_CARD = new Set(["ad", "live", "menu", "like", "liked", "follow", "followed"]);

  const matches = (root, selectors) =>
    selectors.flatMap((selector) => {
      const [outer, inner] = selector.split(">>>");
      const found = [...root.querySelectorAll(outer)];
      return inner ? found.flatMap((host) => [...(host.shadowRoot?.querySelectorAll(inner) ?? [])]) : found;
    });

  const point = (element) => {
    const box = element.getBoundingClientRect();
    const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
    const inView = box.width && box.height && x >= 0 && x < innerWidth && y >= 0 && y < innerHeight;
    return inView && element.checkVisibility({ visibilityProperty: true }) ? [x, y] : null;
  };

  const atMiddle = (element) => {
    const box = element.getBoundingClientRect();
    return box.top <= innerHeight / 2 && box.bottom > innerHeight / 2;
  };

  const describe = (card) => ({
    position: card.getAttribute(profile.card.position) ?? "",
    id: card.querySelector(profile.card.player)?.id.replace(/^\w+-\d+-/, "") ?? "",
    handle: card.querySelector(profile.card.creator)?.getAttribute("href")?.match(/\/@([^/?]+)/)?.[1] ?? "",
    caption: [...(card.querySelector(profile.card.caption)?.textContent.replace(/\s/g, "") ?? "").toWellFormed()]
      .slice(0, CAPTION_START)
      .join(""),
  });

  const look = () => {
    const element = matches(document, profile.selectors.card).find(atMiddle);
    const parts = element ? describe(element) : {};
    const card = Object.values(parts).some(Boolean) ? parts : null;
    const found = {};
    for (const [name, selectors] of Object.entries(profile.selectors)) {
      const root = (IN_CARD.has(name) && element) || document;
      const at = name !== "card" && matches(root, selectors).map(point).find(Boolean);
      if (at) found[name] = at;
    }
    // A card gets its player late, so a part that either side lacks says nothing.
    const differs = (part) => Boolean(card[part] && before[part] && card[part] !== before[part]);
    const telling = card?.id && before?.id ? ["position", "id"] : Object.keys(parts);
    return { card, found, moved: Boolean(card && before) && telling.some(differs) };
  };

  const deadline = performance.now() + waitMs;
  for (;;) {
    const screen = look();
    const blocked = ["dismiss", "challenge", "logout"].some((name) => name in screen.found);
    if (screen.moved || blocked || performance.now() >= deadline) return JSON.stringify(screen);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}
