import { useState } from "react";
import { createRoot } from "react-dom/client";

function Email() {
  const [email, setEmail] = useState("");
  window.reactEmail = email;
  return <input name="email" aria-label="Email address" required value={email} onChange={(event) => setEmail(event.target.value)} />;
}

createRoot(document.getElementById("react")).render(<Email />);
