import type { JSX } from 'preact';
import { Badge } from '../../components/layout.tsx';

export function Tags({ tags }: { tags: string[] }): JSX.Element {
  return (
    <span class="row">
      {tags.map((tag) => (
        <Badge key={tag}>{tag}</Badge>
      ))}
    </span>
  );
}
