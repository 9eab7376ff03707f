// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Payout} from "../Payout.sol";

/// @dev halmos proves each `check_` for every value of its arguments' types, which are as wide as
/// the contract's. An overflow or a division by zero fails a proof too.
contract PayoutProofs {
    uint256 private constant MILLION = 1_000_000;

    /// @dev Summed over a fleet of any size: the pot is never exceeded, and under 1 wei a UAV stays.
    function check_aRewardIsTheExactShareRoundedDown(uint120 potWei, uint64 weight, uint64 total)
        public
        pure
    {
        require(total > 0);
        _assertFloor(Payout.rewardDown(potWei, weight, total), uint256(potWei) * weight, total);
    }

    function check_noWeightPaysNothing(uint120 potWei, uint64 weight) public pure {
        assert(Payout.rewardDown(potWei, weight, 0) == 0);
    }

    function check_aRewardFitsThePot(uint120 potWei, uint64 weight, uint64 total) public pure {
        require(weight <= total);
        assert(Payout.rewardDown(potWei, weight, total) <= potWei);
    }

    function check_thePoolIsTheExactShareRoundedDown(uint120 rewardsWei, uint24 sharePpm)
        public
        pure
    {
        _assertFloor(Payout.poolDown(rewardsWei, sharePpm), uint256(rewardsWei) * sharePpm, MILLION);
    }

    function check_aUavAndItsPoolMakeUpItsRewards(uint120 rewardsWei, uint24 sharePpm) public pure {
        require(sharePpm <= MILLION);
        uint256 poolWei = Payout.poolDown(rewardsWei, sharePpm);
        assert(Payout.uavPartUp(rewardsWei, sharePpm) + poolWei == rewardsWei);
    }

    /// @dev Summed over any number of users: the pool is never exceeded.
    function check_aUsersPartIsTheExactShareRoundedDown(
        uint120 rewardsWei,
        uint24 sharePpm,
        uint32 samples,
        uint40 total
    ) public pure {
        require(total > 0);
        uint256 partWei = Payout.userPartDown(rewardsWei, sharePpm, samples, total);
        _assertFloor(partWei, Payout.poolDown(rewardsWei, sharePpm) * samples, total);
    }

    /// @dev A UAV's part is its rewards less the pool, so by induction that part never falls.
    /// With the next proof, no later round can take earned - withdrawn below zero.
    function check_oneMoreWeiAddsAtMostOneToThePool(
        uint120 earlierWei,
        uint120 laterWei,
        uint24 sharePpm
    ) public pure {
        require(sharePpm <= MILLION && laterWei == uint256(earlierWei) + 1);
        assert(Payout.poolDown(laterWei, sharePpm) <= Payout.poolDown(earlierWei, sharePpm) + 1);
    }

    function check_aUsersPartNeverFalls(
        uint120 earlierWei,
        uint120 laterWei,
        uint24 sharePpm,
        uint32 samples,
        uint40 total
    ) public pure {
        require(earlierWei <= laterWei && total > 0);
        uint256 earlierPartWei = Payout.userPartDown(earlierWei, sharePpm, samples, total);
        assert(earlierPartWei <= Payout.userPartDown(laterWei, sharePpm, samples, total));
    }

    function _assertFloor(uint256 result, uint256 numerator, uint256 denominator) private pure {
        assert(result < 2 ** 192); // So the product below cannot wrap.
        unchecked {
            assert(result * denominator <= numerator);
            assert(numerator - result * denominator < denominator);
        }
    }
}
