// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IUavTask} from "../../IUavTask.sol";

contract RejectingPayee {
    receive() external payable {
        revert();
    }
}

contract GasBurningPayee {
    receive() external payable {
        while (true) {}
    }
}

/// @dev Asks for the same account's money again while it is being paid.
contract ReenteringPayee {
    address private immutable _account;

    constructor(address account) {
        _account = account;
    }

    receive() external payable {
        if (address(this).balance == msg.value) IUavTask(msg.sender).claim(_account);
    }
}

/// @dev A wallet that needs far more than the 2,300 gas of a plain transfer.
contract BookkeepingPayee {
    uint256 private _receivedWei;
    uint256 private _payments;

    receive() external payable {
        _receivedWei += msg.value;
        ++_payments;
    }
}
