// Node 20 spends 60 ms of each start on NODE_EXTRA_CA_CERTS. Of the tests' processes only npm needs it, to reach a registry.

export function setCertificatesAside() {
	if (process.env.NODE_EXTRA_CA_CERTS) process.env.CERTIFICATES_FOR_NPM = process.env.NODE_EXTRA_CA_CERTS;
	delete process.env.NODE_EXTRA_CA_CERTS;
}

export function environmentForNpm() {
	return { NODE_EXTRA_CA_CERTS: process.env.CERTIFICATES_FOR_NPM, ...process.env };
}
