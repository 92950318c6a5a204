// Runs in the browser, on any page that has lines to copy.

const COPIED_MILLISECONDS = 2000;

/** Where the browser refuses the clipboard, the text is left selected for the reader to copy. */
async function copy(button: Element, lines: Element): Promise<void> {
  try {
    await navigator.clipboard.writeText(lines.textContent ?? '');
    button.textContent = 'Copied';
  } catch {
    getSelection()?.selectAllChildren(lines);
    button.textContent = 'Selected';
  }
  setTimeout(() => button.replaceChildren('Copy'), COPIED_MILLISECONDS);
}

document.addEventListener('click', ({ target }) => {
  if (target instanceof Element && target.matches('.copy') && target.nextElementSibling)
    void copy(target, target.nextElementSibling);
});
document.body.classList.add('scripted');
