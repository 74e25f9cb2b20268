import { useState } from 'preact/hooks';
import { href, navigate } from '../../shell/router.ts';

/** A view keeps its form in the address, so that Back and links bring it back. */
export interface Address {
  query: URLSearchParams;
  /** Changes with every `show`, also one that leaves the address as it was. A load that has it as an input runs again. */
  round: string;
  show(query: Record<string, string | undefined>): void;
}

export function useAddress(view: string, query: URLSearchParams): Address {
  const [repeats, setRepeats] = useState(0);
  return {
    query,
    round: `${repeats} ${query}`,
    show(next) {
      if (href('tiers', view, next) === location.hash) setRepeats(repeats + 1);
      else navigate('tiers', view, next);
    },
  };
}
