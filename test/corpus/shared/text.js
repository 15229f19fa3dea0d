// A deploy can change the number in each of these two, inside the built bundles.
export const FOOTER = 'Fernhill Supply, catalogue no. 1000';
export const SOLD_OUT = 'Sold out. Join waiting list no. 1000';

const dollars = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });
export const money = (amount) => dollars.format(amount);
