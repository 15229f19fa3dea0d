import { shallowRef } from 'vue';
import { getJson } from '../../shared/api.js';

export function useApi(path) {
	const [data, error] = [shallowRef(), shallowRef()];
	getJson(path).then(
		(answer) => (data.value = answer.data),
		(failure) => (error.value = failure),
	);
	return { data, error };
}
