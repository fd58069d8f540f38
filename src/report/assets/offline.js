// The viewer's photos are files beside it. This follows search.js and gallery.js, and photos.js defines PHOTOS.

const thumbnail = (photo) => `thumbnails/${photo.id}.jpg`;

source = {
  picture: (photo) => element("img", { loading: "lazy", alt: "", src: thumbnail(photo) }),
  open(photo) {
    byId("photo").src = thumbnail(photo);
    Object.assign(byId("original"), { href: photo.original ?? "", hidden: !photo.original });
    showNotes(photo.tags, photo.doubt);
    const script = element("script", { src: `thumbnails/${photo.id}.js`, charset: "utf-8" });
    script.onload = () => script.remove();
    script.onerror = () => (byId("reading").textContent = "This photo's attention file is missing.");
    document.head.append(script);
  },
};

// Each photo's script calls this.
function receiveDetail(id, candidates) {
  if (matches[opened]?.id === id) showCandidates(candidates);
}

const filter = () => showMatches(searchWords(PHOTOS, byId("search").value), PHOTOS.length);

for (const photo of PHOTOS) noteWords(photo, photo.tags);
byId("search").oninput = byId("doubtful").onchange = filter;
filter();
