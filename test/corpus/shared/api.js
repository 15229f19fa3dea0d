export async function getJson(path) {
	const response = await fetch(ENV.api + path, { headers: { accept: 'application/json' } });
	if (!response.ok) throw Object.assign(new Error(`${path}: ${response.status}`), { status: response.status });
	return response.json();
}
