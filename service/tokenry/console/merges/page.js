export const MergesPage = () => null;
