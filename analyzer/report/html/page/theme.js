// The theme is the reader's system's, unless the button or the address chooses another.

{
  /** @type {HTMLStyleElement} */
  const darkStyle = partOf(document, "#dark-style");
  const systemsChoice = darkStyle.media,
    system = matchMedia("(prefers-color-scheme: dark)"),
    button = partOf(document, "[name=theme]");
  const isDark = () => matchMedia(darkStyle.media).matches;

  /** @type {(theme: string | null) => void} */
  const showTheme = theme => {
    const media = theme === "dark" ? "screen" : theme === "light" ? "not all" : systemsChoice;
    if (media !== darkStyle.media) {
      darkStyle.media = media;
      repaintPictures();
    }
    button.setAttribute("aria-pressed", String(isDark()));
  };
  button.onclick = () => {
    const theme = isDark() ? "light" : "dark";
    showTheme(theme);
    remember({theme: isDark() === system.matches ? "" : theme});
  };
  system.addEventListener("change", () => button.setAttribute("aria-pressed", String(isDark())));
  onAddress(values => showTheme(values.get("theme")));
}
