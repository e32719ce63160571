// What a page can find out about Chrome's own prompts.

/** Whether a request for a passkey is waiting. Chrome refuses a second one before it looks at its site, which is no site here. */
export async function awaitsPasskey() {
  try {
    await navigator.credentials.get({ publicKey: { challenge: new Uint8Array(16), rpId: "no site" } });
  } catch (error) {
    return /** @type {Error} */ (error).name === "OperationError";
  }
  return false;
}
