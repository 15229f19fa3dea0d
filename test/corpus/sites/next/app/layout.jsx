// oxlint-disable import/no-unassigned-import
import Link from 'next/link';
import '../../../shared/shop.css';
import { FOOTER } from '../../../shared/text.js';

export const dynamic = 'force-dynamic';

export const generateMetadata = () => ({
	metadataBase: new URL(process.env.SITE_URL),
	title: { template: '%s | Fernhill Supply', default: 'Fernhill Supply' },
});

export default function Layout({ children }) {
	return (
		<html lang="en">
			<body>
				<header className="masthead">
					<Link href="/products">Fernhill Supply</Link>
				</header>
				<main>{children}</main>
				<footer>{FOOTER}</footer>
			</body>
		</html>
	);
}
