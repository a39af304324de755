export const CostPage = () => null;
