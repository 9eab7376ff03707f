// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @title The arithmetic of payment
/// @dev Amounts are under 2^120, weights under 2^63 and the other factors under 2^40, so no
/// product overflows.
library Payout {
    uint256 internal constant FULL_ACCURACY_BP = 10_000;
    uint256 internal constant FULL_SHARE_PPM = 1_000_000;

    /// @notice floor(pot x weight / total weight), where weight = accuracy x samples.
    /// A total of zero pays nothing.
    function rewardDown(uint256 potWei, uint256 weight, uint256 totalWeight)
        internal
        pure
        returns (uint256)
    {
        unchecked {
            return totalWeight == 0 ? 0 : (potWei * weight) / totalWeight;
        }
    }

    /// @notice floor(a UAV's lifetime rewards x user share): what its users divide.
    function poolDown(uint256 rewardsWei, uint256 userSharePpm) internal pure returns (uint256) {
        return (rewardsWei * userSharePpm) / FULL_SHARE_PPM;
    }

    /// @notice A UAV's lifetime rewards less its users' pool, so the pool's remainder is the UAV's.
    function uavPartUp(uint256 rewardsWei, uint256 userSharePpm) internal pure returns (uint256) {
        return rewardsWei - poolDown(rewardsWei, userSharePpm);
    }

    /// @notice floor(pool x the user's samples / the UAV's samples).
    function userPartDown(
        uint256 rewardsWei,
        uint256 userSharePpm,
        uint256 userSamples,
        uint256 uavSamples
    ) internal pure returns (uint256) {
        return (poolDown(rewardsWei, userSharePpm) * userSamples) / uavSamples;
    }
}
