import { createHash } from 'node:crypto';

/** The build puts this in the name and the text of every bundle. A deploy serves them with another in its place. */
export const BUILT_RELEASE = 'r0e1ea5e0';

/** What is deployed of one site. Each replacement keeps its length, since Next.js counts the bytes of what it streams. */
export class Release {
	#number = 0;
	#edition = 1000;
	#waitingList = 1000;

	get id() {
		return `r${createHash('sha1').update(String(this.#number)).digest('hex').slice(0, 8)}`;
	}

	get footer() {
		return `catalogue no. ${this.#edition}`;
	}

	get soldOut() {
		return `waiting list no. ${this.#waitingList}`;
	}

	/** `changes` is `nothing`, `every-page` or `sold-out`. */
	deploy(changes = 'nothing') {
		if (!['nothing', 'every-page', 'sold-out'].includes(changes))
			throw new Error(`A deploy cannot change "${changes}"`);
		this.#number++;
		if (changes === 'every-page') this.#edition++;
		if (changes === 'sold-out') this.#waitingList++;
	}

	fromBuilt(text) {
		return text
			.replaceAll(BUILT_RELEASE, this.id)
			.replaceAll('catalogue no. 1000', this.footer)
			.replaceAll('waiting list no. 1000', this.soldOut);
	}

	/** The files of an earlier release keep their id, and so are not found. */
	toBuilt(path) {
		return path.replaceAll(this.id, BUILT_RELEASE);
	}
}
