import type { ComponentChildren, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { ApiError } from '../api/client.ts';
import { useAsyncAction } from '../api/hooks.ts';
import { Notice } from './status.tsx';

interface ConfirmProps {
  label: string;
  question: string;
  /** What will follow. */
  children: ComponentChildren;
  onConfirm(): Promise<unknown>;
}

/** A button for what cannot be taken back. It asks first. */
export function ConfirmButton({ label, question, children, onConfirm: act }: ConfirmProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const action = useAsyncAction();
  const close = (): void => dialog.current?.close();
  // Doing it twice may differ from doing it once, so after a lost reply the page must be looked at first.
  const [isInDoubt, setInDoubt] = useState(false);
  function open(): void {
    setInDoubt(false);
    dialog.current?.showModal();
  }
  function confirm(): void {
    action.run(() =>
      act().then(close, (error: ApiError) => {
        if (!error.isUncertain) throw error;
        setInDoubt(true);
      }),
    );
  }
  return (
    <>
      <button type="button" class="danger" onClick={open}>
        {label}
      </button>
      <dialog ref={dialog} aria-label={question}>
        <div class="stack">
          <h2>{question}</h2>
          <p>{children}</p>
          {action.error && <Notice tone="failed">{action.error.message}</Notice>}
          {isInDoubt && (
            <Notice tone="waiting">No reply came, so this may have been done. The page will show it if it was.</Notice>
          )}
          <div class="row verdicts">
            <button type="button" onClick={close}>
              Go back
            </button>
            <button type="button" class="danger" aria-busy={action.busy} disabled={isInDoubt} onClick={confirm}>
              {label}
            </button>
          </div>
        </div>
      </dialog>
    </>
  );
}
