export const RegistryPage = () => null;
